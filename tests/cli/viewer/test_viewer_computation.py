"""The page's call trees, hot paths and folding against a model; see tests/browser."""
import pytest

from node_cases import case_names, run_cases

CASES = case_names("computation.js")


@pytest.fixture(scope="module", name="errors")
def run_script():
    return run_cases("computation.js", CASES)


@pytest.mark.parametrize("case", CASES)
def test_computation(errors, case):
    if errors[case] is not None:
        pytest.fail(errors[case], pytrace=False)

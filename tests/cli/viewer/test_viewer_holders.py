"""The page in a real browser: Holders and Types."""
import pytest

from node_cases import assert_passed, case_names
from page_cases import run_page_cases
from page_traces import common_traces

SCRIPTS = ["page-holders.js"]


@pytest.fixture(scope="module", name="errors")
def run_browser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("holders")
    traces = common_traces(folder, "snapshot", "wrapped", "shapes", "cycles", "long")
    return run_page_cases(SCRIPTS, traces)


@pytest.mark.parametrize("case", case_names(*SCRIPTS))
def test_page(errors, case):
    assert_passed(errors, case)

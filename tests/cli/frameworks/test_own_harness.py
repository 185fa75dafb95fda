"""The calls that the frameworks' headers are made of, as another harness would use them."""
import pytest
from gate import build
from support import heapsake, phase, pick, record, report

pytestmark = [pytest.mark.quick, pytest.mark.sanitized, pytest.mark.newest]


def test_cases_loops_and_deaths(trace):
    record(trace, build("specimen"), options=["--scan"])
    document = report(trace)
    parent, child = document["processes"]
    assert document["complete"] and child["meant_to_die"] and not child["complete"]
    assert pick(phase(parent, "Parser.Small"), "added_peak_bytes", "leaked_bytes") == (347, 47)
    assert pick(phase(parent, "split/10"), "allocations", "iterations",
                "allocations_per_iteration") == (7, 4, 1.5)
    assert "died, as it was meant to" in heapsake("report", trace).stdout


def test_each_run_of_a_case_has_its_own_leaks(trace):
    record(trace, build("suite"), "again!100", "again=50", "again!3000", options=["--scan"])
    assert [each["leaked_bytes"] for each in report(trace)["processes"][0]["phases"]] == [
        100, 0, 3000]


@pytest.mark.parametrize("form", ["otlp", "trace-event"])
def test_exports_have_the_fractions(form, trace, tmp_path):
    record(trace, build("specimen"))
    heapsake("export", trace, "--format", form, "-o", tmp_path / "out")
    after = (tmp_path / "out").read_text().split('allocations_per_iteration"')[1:]
    assert len(after) == 1 and ":1.5" in after[0][:40]

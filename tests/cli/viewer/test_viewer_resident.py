"""The page in a real browser: Resident."""
import pytest

from node_cases import assert_passed, case_names
from page_cases import run_page_cases
from page_traces import common_traces
from resident import refusing, shapes
from support import heapsake, program, record

SCRIPTS = ["page-resident.js"]


@pytest.fixture(scope="module", name="errors")
def run_browser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resident")
    traces = common_traces(folder, "idle", "sampled", "long")
    for name, options, *command in [
        ("pinned", ["--checkpoint-above", "4MiB"], shapes(), "interleaved"),
        ("one mapping", ["--scan"], shapes(), "outside"),
        ("untouched", ["--scan"], shapes(), "untouched"),
        ("often", ["--scan"], program("explain/keeper.c"), "checked_often"),
        ("unlisted", ["--scan"], *refusing("mincore"), shapes(), "unprivileged"),
        ("family", ["--scan"], program("explain/keeper.c"), "leaking"),
    ]:
        record(folder / name, *command, options=options, cwd=folder)
        traces[name] = {"path": folder / name}
    traces["pinned"]["screen"] = heapsake("report", folder / "pinned").stdout
    traces["long"]["options"] = traces["one mapping"]["options"] = ["--top", "1"]
    return run_page_cases(SCRIPTS, traces)


@pytest.mark.parametrize("case", case_names(*SCRIPTS))
def test_page(errors, case):
    assert_passed(errors, case)

"""The page in a real browser: the tabs about code."""
import pytest

from node_cases import assert_passed, case_names
from page_cases import run_page_cases
from page_traces import common_traces
from pythons import SYSTEM_PYTHON
from support import PROGRAMS, heapsake, program, record, rust_program

SCRIPTS = ["page-code.js", "page-names.js"]


def namesakes(path):
    record(path, program("namesakes/net.cpp", PROGRAMS / "namesakes/disk.cpp"))
    return {"path": path}


def rust(path):
    record(path, rust_program("names/sites.rs"))
    return {"path": path}


def importing(path):
    record(path, SYSTEM_PYTHON, "-S", PROGRAMS / "python/importing.py")
    folded = path.with_suffix(".folded")
    heapsake("export", path, "--format", "folded", "--metric", "alloc_space", "-o", folded)
    return {"path": path, "folded": folded.read_text(),
            "rows": heapsake("report", path, "--top", "0").stdout,
            "text": heapsake("report", path, "--depth", "0", "--top", "2").stdout}


@pytest.fixture(scope="module", name="errors")
def run_browser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    traces = common_traces(folder, "snapshot", "wrapped", "shapes", "stripped", "python", "sampled")
    for recipe in namesakes, rust, importing:
        traces[recipe.__name__] = recipe(folder / recipe.__name__)
    return run_page_cases(SCRIPTS, traces)


@pytest.mark.parametrize("case", case_names(*SCRIPTS))
def test_page(errors, case):
    assert_passed(errors, case)

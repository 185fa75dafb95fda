"""The page in a real browser: Holders and Types."""
import json
import shutil

import pytest

from node_cases import assert_passed, case_names
from page_cases import run_page_cases
from page_traces import common_traces
from pythons import SYSTEM_PYTHON
from support import PROGRAMS, SOURCE, heapsake, program, record, report, rust_program
from viewer import fetch, serving

SCRIPTS = ["page-holders.js", "page-types.js"]


def with_text(path, checkpoint):
    """A trace, with what the terminal's report says of one checkpoint."""
    text = heapsake("report", path, "--checkpoint", checkpoint, "--top", "20").stdout
    return {"path": path, "checkpoint": checkpoint, "text": text, "report": report(path)}


def record_python(path, allocator):
    record(path, SYSTEM_PYTHON, "-S", PROGRAMS / "python/holders.py",
           options=["--sentinel", "name=Plain.__init__"], env={"PYTHONMALLOC": allocator})
    why = heapsake("why", path, "--sentinel", "name", "--checkpoint", "held", "--top", "20").stdout
    return {**with_text(path, "held"), "why": why}


def own_traces(folder):
    many, rust, repeated, two = (folder / name for name in ("many", "rust", "repeated", "two"))
    holders = program("many_holders.c")
    record(many, holders, options=["--scan"])
    record(repeated, holders, "100", options=["--scan"])
    record(two, "sh", "-c", f"{holders} && {program('long_lists.c')}; true", options=["--scan"])
    record(folder / "child", "sh", "-c", f"{holders}; true")
    record(folder / "failed", program("scan/blind_spots.c"), "no_descriptor_left")
    shutil.copy(SOURCE / "tests/traces/version-2.trace", folder / "threads")
    record(rust, rust_program("types/containers.rs", "-Copt-level=0"))
    record(folder / "untyped", program("many_holders.c", "-g0"), options=["--scan"])
    record(folder / "chained", program("long_chain.c", "-g0"),
           options=["--sentinel", "end=THE END"])
    return {"many": {"path": many},
            "many-whole": {"path": many, "options": ["--top", "0"]},
            "repeated": {"path": repeated, "report": report(repeated, "--top", "1")},
            "chained": {"path": folder / "chained"},
            "child": {"path": folder / "child"},
            "failed": {"path": folder / "failed"},
            "threads": {"path": folder / "threads"},
            "two": {"path": two},
            "untyped": {"path": folder / "untyped"},
            "rust": with_text(rust, "filled"),
            "python": record_python(folder / "python", "malloc"),
            "pymalloc": record_python(folder / "pymalloc", "pymalloc")}


@pytest.fixture(scope="module", name="traces")
def record_traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("holders")
    traces = common_traces(folder, "snapshot", "wrapped", "shapes", "cycles", "long", "sampled")
    traces["cycles"] = with_text(traces["cycles"]["path"], "exit")
    return {**traces, **own_traces(folder)}


@pytest.fixture(scope="module", name="errors")
def run_browser(traces):
    return run_page_cases(SCRIPTS, traces)


@pytest.mark.parametrize("case", case_names(*SCRIPTS))
def test_page(errors, case):
    assert_passed(errors, case)


def test_a_page_grows_little_with_its_checkpoints(traces, tmp_path):
    def size_of_file(name, *options):
        heapsake("report", traces[name]["path"], "--html", tmp_path / "page.html", *options)
        return (tmp_path / "page.html").stat().st_size

    def size_served(name):
        with serving(traces[name]["path"]) as url:
            return len(fetch(url)[1])

    assert size_served("repeated") - size_served("many") < 100 * 600
    assert size_of_file("repeated") - size_of_file("many") < 2.5 * 2**20
    assert size_of_file("repeated", "--top", "0") > 2 * size_of_file("repeated")


@pytest.mark.parametrize("name", ["many", "pymalloc"])
def test_the_json_is_the_same_with_a_page(traces, tmp_path, name):
    arguments = "report", traces[name]["path"], "--json"
    beside = heapsake(*arguments, "--html", tmp_path / "page.html").stdout
    assert json.loads(beside) == json.loads(heapsake(*arguments).stdout)

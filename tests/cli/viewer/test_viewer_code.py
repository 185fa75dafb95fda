"""The page in a real browser: the tabs about code."""
from page_cases import page_tests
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


def make_traces(folder):
    traces = common_traces(folder, "snapshot", "wrapped", "shapes", "stripped", "python", "sampled")
    for recipe in namesakes, rust, importing:
        traces[recipe.__name__] = recipe(folder / recipe.__name__)
    return traces


errors, test_page = page_tests(SCRIPTS, make_traces)

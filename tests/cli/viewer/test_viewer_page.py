"""The page in real Chromium, served and from a file. The cases are in tests/browser."""
import os

import pytest

from node_cases import assert_passed, case_names
from page_cases import run_page_cases
from page_traces import common_traces
from support import program, record, run

SCRIPTS = ["page-figures.js", "page-navigation.js", "page-odd-traces.js",
           "page-timeline.js", "page-filters.js"]
NAMES = {
    "markup": b"</script><script>alert(1)</script><img src=x><b>\"'&amp;<!--",
    "proto": b"__proto__",
    "bytes": b"caf\xc3\xa9 \xff\xfe \xc3",
}


def named_program(folder, name):
    """named.c, with `name` for its function too."""
    binary, stand_in = folder / "named", b"Q" * len(name)
    run("objcopy", "--strip-debug", "--redefine-sym", f"main={stand_in.decode()}",
        program("named.c"), binary)
    binary.write_bytes(binary.read_bytes().replace(stand_in, name))
    return binary


@pytest.fixture(scope="module", name="errors")
def run_browser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    traces = common_traces(folder, "snapshot", "family", "forked", "stackless", "sampled", "exec",
                           "killed", "idle", "long", "ring", "unsampled", "cut", "spike",
                           "phases", "kin")
    for key, name in NAMES.items():
        record(folder / key, named_program(folder, name), os.fsdecode(name))
        traces[key] = {"path": folder / key, "name": name.decode("utf-8", "backslashreplace")}
    return run_page_cases(SCRIPTS, traces)


@pytest.mark.parametrize("case", case_names(*SCRIPTS))
def test_page(errors, case):
    assert_passed(errors, case)

"""The page in real Chromium, served and from a file. The cases are in tests/browser."""
import os

from page_cases import page_tests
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


def make_traces(folder):
    traces = common_traces(folder, "snapshot", "family", "forked", "stackless", "sampled", "exec",
                           "killed", "idle", "long", "ring", "unsampled", "cut", "spike",
                           "phases", "kin", "capped")
    for key, name in NAMES.items():
        record(folder / key, named_program(folder, name), os.fsdecode(name))
        traces[key] = {"path": folder / key, "name": name.decode("utf-8", "backslashreplace")}
    return traces


errors, test_page = page_tests(SCRIPTS, make_traces)

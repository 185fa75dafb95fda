"""The page in real Chromium, served and from a file. The cases are in tests/browser."""
import contextlib
import json
import os
import shutil

import pytest

from node_cases import MODULES, case_names, find_browser, run_cases
from support import BUILD, SOURCE, heapsake, program, record, report, run
from viewer import embedded, serving

CASES = case_names("page-*.js")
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


def record_traces(folder):
    examples, shapes = BUILD / "examples", program("call_shapes.c")
    record(folder / "snapshot", examples / "snapshot" / "snapshot", "--variant", "retaining")
    record(folder / "family", examples / "workers" / "workers", "--processes", "--records", "50")
    record(folder / "forked", program("specimen.c"))
    record(folder / "shapes", shapes, options=["--scan"])
    record(folder / "stackless", shapes, options=["--no-stacks"])
    record(folder / "stripped", program("call_shapes.c", "-s"))
    record(folder / "sampled", shapes, options=["--sample", "4096"])
    record(folder / "exec", "env", shapes)
    record(folder / "killed", "sh", "-c", "kill -9 $$", status=None)
    record(folder / "idle", "true")
    record(folder / "long", program("long_lists.c"), options=["--scan"])
    record(folder / "wrapped", program("wrapped_calls.cpp"))
    record(folder / "cycles", program("types/owners.cpp", "-O0"), "cycles", options=["--scan"])
    shutil.copy(SOURCE / "tests" / "traces" / "version-1-python.trace", folder / "python")
    for key, name in NAMES.items():
        record(folder / key, named_program(folder.parent, name), os.fsdecode(name))


def describe(trace, servers):
    page = trace.with_suffix(".html")
    heapsake("report", trace, "--html", page)
    return {"served": servers.enter_context(serving(trace)), "file": page.as_uri(),
            "timeline": embedded(page.read_text(), "views")["views"][0]["timeline"],
            "report": report(trace, "--top", "0"),
            "name": NAMES.get(trace.name, b"").decode("utf-8", "backslashreplace")}


@pytest.fixture(scope="module", name="errors")
def run_browser(tmp_path_factory):
    chromium = find_browser(os.environ)
    assert (MODULES / "playwright-core").is_dir(), f"{MODULES} is not installed: run scripts/test"
    folder = tmp_path_factory.mktemp("page") / "traces"
    folder.mkdir()
    record_traces(folder)
    with contextlib.ExitStack() as servers:
        traces = {trace.name: describe(trace, servers) for trace in sorted(folder.iterdir())}
        traces["snapshot"]["why"] = json.loads(
            heapsake("why", folder / "snapshot", "--sentinel", "replay", "--json").stdout)
        traces["wrapped"]["why"] = heapsake(
            "why", folder / "wrapped", "--sentinel", "name", "--checkpoint", "full").stdout
        tables = embedded((folder / "idle.html").read_text(), "run")["format"]
        given = folder.parent / "given.json"
        given.write_text(json.dumps({"chromium": chromium, "traces": traces, "format": tables}))
        return run_cases("page.js", CASES, given)


@pytest.mark.parametrize("case", CASES)
def test_page(errors, case):
    if errors[case] is not None:
        pytest.fail(errors[case], pytrace=False)

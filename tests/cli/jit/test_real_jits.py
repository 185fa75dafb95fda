"""node and Python, whose own stack traces say what the frames should be."""
import json
import re
from pathlib import Path

import pytest
from hazards import functions
from pythons import python
from support import PROGRAMS, heapsake, only, record, report, run, unwrapped

BUFFERS = PROGRAMS / "jit" / "buffers.mjs"
NODE_FLAGS = ["--perf-basic-prof", "--interpreted-frames-native-stack"]


def recording(trace, *command, **options):
    """A command's output, and its process with only the large blocks. Removes its perf map."""
    output = record(trace, *command, cwd=trace.parent, **options).stdout
    process = only(report(trace, "--top", "0", "--size", "1000001..")["processes"])
    Path(f"/tmp/perf-{process['pid']}.map").unlink(missing_ok=True)
    return output, process


@pytest.fixture(scope="module")
def node_run(tmp_path_factory):
    trace = tmp_path_factory.mktemp("node") / "run.trace"
    # The optimizers inline functions, and work in other threads, so that stacks would vary.
    plain = ["--no-opt"] + ["--no-maglev"] * ("  --maglev (" in run("node", "--v8-options").stdout)
    output, process = recording(trace, "node", *NODE_FLAGS, *plain, BUFFERS)
    return trace, json.loads(output), process


def test_nodes_frames_are_those_of_its_own_stack_traces(node_run):
    _, stacks, process = node_run
    expected, found = {}, {}
    for size, frames in stacks.items():
        stack = tuple((name or "(anonymous)", line) for name, line in frames)
        expected[stack] = expected.get(stack, 0) + int(size)
    for site in process["sites"]:
        stack = tuple((frame["function"], frame["line"]) for frame in site["frames"]
                      if frame["file"] == str(BUFFERS))
        if stack:
            assert not site["truncated"] and "__libc_start_main" in functions(site)
            assert site["frames"][site["user_frame"]]["function"] == "makeBuffer"
            found[stack] = found.get(stack, 0) + site["allocated_bytes"]
    assert found == expected and len(expected) == 5


def test_the_text_and_the_exports_name_javascript(node_run):
    trace = node_run[0]
    text = heapsake("report", trace).stdout
    assert re.search(r"makeBuffer at buffers.mjs:11.*\n +hot at buffers.mjs:26\n", text)
    assert "JavaScript" not in text
    folded = heapsake("export", trace, "--format", "folded", "-o", "-").stdout
    assert ";hot (buffers.mjs:26);makeBuffer (buffers.mjs:11);" in folded


def test_without_a_map_the_stacks_are_whole_and_a_hint_names_the_flags(trace):
    _, process = recording(trace, "node", BUFFERS)
    assert {site["truncated"] for site in process["sites"]} == {False}
    assert " ".join(NODE_FLAGS) in unwrapped(heapsake("report", trace).stdout)


SCRIPT = """
def inner(size):
    return bytearray(size)

def outer(size):
    return list(map(inner, [size]))

def loop(size):
    for i in range(20000):
        last = bytearray(i // 19999 * size + 1)

outer(1234567)
loop(2345678)
"""


def python_site(trace, size, version, *flags, **environment):
    script = trace.with_name("script.py")
    script.write_text(SCRIPT)
    _, process = recording(trace, python(version), "-S", *flags, script, env=environment)
    return only(site for site in process["sites"] if 0 <= site["allocated_bytes"] - size < 100)


@pytest.mark.parametrize("version", ["3.12", "3.13", "3.14", "3.15"])
def test_stacks_go_through_pythons_trampolines(version, trace):
    site = python_site(trace, 1234567, version, "-X", "perf")
    assert not site["truncated"] and "Py_BytesMain" in functions(site)
    assert [(frame["function"], frame["module"]) for frame in site["frames"]
            if frame["file"].endswith("script.py")] == [
        (function, module) for function in ("inner", "outer", "<module>")
        for module in ("python", "jit")]
    text = heapsake("report", trace).stdout
    assert re.search(r"inner at \S+:3.*\n +outer at \S+:6\n +<module> at script.py:12\n", text)


@pytest.mark.parametrize("version", ["3.14", "3.15"])
def test_pythons_own_jit_hides_no_line(version, trace):
    site = python_site(trace, 2345678, version, PYTHON_JIT=1)
    assert "(generated code)" in functions(site)
    assert [frame["function"] for frame in site["frames"] if frame["module"] == "python"] == [
        "loop", "<module>"]
    assert version == "3.14" or "Py_BytesMain" in functions(site)

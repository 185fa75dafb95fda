"""The Python module marks a trace exactly, and a program cannot tell whether it is traced."""
import functools
import re

import pytest
from attaching import NEEDS_X86_64, attached
from outside import dialogue
from python_module import SCRIPTS, environment, traced_script
from pythons import FREE_THREADED, SYSTEM_PYTHON, WITH_GIL, python
from support import SOURCE, checkpoint, only, phase, pick, program, record, report, run

MB = 1_000_000
each_version = pytest.mark.parametrize("version", WITH_GIL + FREE_THREADED)


@functools.cache
def marks(version):
    return traced_script(version, "marks.py")


@each_version
def test_phases_counters_and_labels(version):
    process = marks(version)
    outer = "größe \\udc80"
    assert [(each["path"], round(each["allocated_bytes"] / MB)) for each in process["phases"]] == [
        *[("empty", 0)] * 3, (outer, 1), (f"{outer}/call", 1), (f"{outer}/call/call", 1),
        ("raises", 0), ("steps", 2)]
    first, *later = (each["allocations"] for each in process["phases"][:3])
    assert first <= (version == "3.10") and later == [0, 0]  # 3.10 allocates a frame at first use
    assert phase(process, outer)["counters"] == {"queue": {"peak": 2**63 - 1, "end": -2**63}}
    assert process["labels"] == {"mode": "tëst"} and process["warnings"] == []


@each_version
def test_an_owner_has_only_what_its_own_code_allocates(version):
    megabytes = {name: round(owner["allocated_bytes"] / MB)
                 for name, owner in marks(version)["owners"].items() if name[0].isdigit()}
    assert len(megabytes) >= 7 and megabytes == {name: int(name[0]) for name in megabytes}


@each_version
def test_a_sentinel_is_neither_copied_nor_kept(version):
    before, after = (checkpoint(marks(version), name)["sentinels"]
                     for name in ("yielded", "yielded.end"))

    def held(sentinels):
        return {name: sum(pick(hits, "live", "stack", "static", "mapping"))
                for name, hits in sentinels.items()}

    assert len(before) == 8 and held(before) == dict.fromkeys(before, 1)
    assert held(after)["wiped"] == after["wiped"]["residue"] == 0
    # A free-threaded build leaves freed objects in its own mappings.
    assert version in FREE_THREADED or held(after) == dict.fromkeys(before, 0)


def output(trace, version, *arguments):
    command = python(version), "-S", "-Werror", SCRIPTS / "same_either_way.py", *arguments
    env = {**environment(), "PYTHONMALLOC": ""}
    finished = (record(trace, *command, options=["--no-stacks"], env=env) if trace
                else run(*command, env=env))
    assert finished.stderr == ""
    return finished.stdout


@pytest.mark.parametrize("version", [WITH_GIL[0], WITH_GIL[-1]])
def test_a_decorated_function_behaves_as_a_plain_one(version, trace):
    expected = output(None, version, "plain")
    assert "cancelled" in expected and expected.count("closed") == 5
    for kind in "phase", "owner":
        assert output(trace, version, kind) == expected
        assert only(report(trace)["processes"])["warnings"] == []


def test_a_wrong_argument_is_an_error_either_way(trace):
    above = "objects: put it directly above the def"
    assert output(None, "3.12", "mistakes").splitlines() == output(
        trace, "3.12", "mistakes").splitlines() == [
        "TypeError: a phase's name must be a str, not function",
        "TypeError: an owner's name must be a str, not bytes",
        "ValueError: a checkpoint's name must not contain a null character",
        f"TypeError: heapsake decorates only functions, not type {above}",
        f"TypeError: heapsake decorates only functions, not _lru_cache_wrapper {above}",
        "TypeError: a sentinel's data must be a str or a bytes-like object, not int",
        "ValueError: a sentinel's bytes must be contiguous",
        "TypeError: a counter's value must be an int, not float",
        "OverflowError: a counter's value must fit in a signed 64-bit integer",
        "TypeError: a label's value must be a str, not int"]


@pytest.mark.quick
@pytest.mark.parametrize("prelude", ["", "import sys; sys.modules['_ctypes'] = None"],
                         ids=["with ctypes", "without"])
def test_untraced_it_wraps_nothing(prelude):
    run(SYSTEM_PYTHON, "-S", "-c", f"""{prelude}
import heapsake
def function(): pass
assert not heapsake.is_traced()
assert heapsake.phase("a")(function) is heapsake.owner("b")(function) is function
with heapsake.sentinel("c", b""), heapsake.checkpoint("d"), heapsake.phase("e"):
    heapsake.counter("f", 1), heapsake.label("g", "h")
""", env={**environment(), "PYTHONPATH": SOURCE / "python"})


def test_a_misuse_is_a_warning_in_the_trace():
    process = traced_script("3.12", "misuses.py")
    assert [re.split("[,:]", warning)[0] for warning in process["warnings"]] == [
        "the phase first ended before one that began inside it",
        "the owner first was open across an await or a yield",
        "the sentinel accents was ignored", "a sentinel was ignored"]
    assert [round(process["owners"][name]["allocated_bytes"] / MB)
            for name in ("first", "second")] == [0, 1]


def test_a_call_that_the_shim_lacks_does_nothing():
    shim = program("module/first_shim.c", "-shared", "-fPIC")
    said = run(SYSTEM_PYTHON, "-S", SCRIPTS / "misuses.py",
               env={**environment(), "LD_PRELOAD": shim}).stderr
    assert said == "begin first\nbegin second\nend\nend\n"


@NEEDS_X86_64
def test_it_stays_off_in_a_process_that_is_attached_to(trace):
    script = """print(flush=True)
input()
import heapsake
with heapsake.phase("late"):
    print(heapsake.is_traced(), len(bytes(1000000)), flush=True)
import sys; sys.stdin.read()"""
    with dialogue(SYSTEM_PYTHON, "-S", "-c", script, env=environment()) as talk:
        talk.hear()
        with attached(talk.process.pid, "-o", trace):
            assert talk.say("go") == "False 1000000"
    process = only(report(trace)["processes"])
    assert process["phases"] == [] and process["totals"]["allocated_bytes"] > MB

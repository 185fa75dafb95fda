"""Types are in the trace, wherever it is read, and only if the run scans."""
import contextlib
import shutil
import subprocess

import pytest

from forge import (CHECKPOINT_BEGIN, FRAME, STACK, alloc, entry, lane, note, varint, write_trace)
from hazards import build
from support import (PROGRAMS, SHIM, command_line, heapsake, only, program, record, report, run,
                     started, wait_until)
from trace_reader import frames

pytestmark = pytest.mark.sanitized

EXPECTED = {"struct left": 5, "struct right": 5, "unnamed": 1, "struct private_state": 1}
SECRET = "hunter2-hunter2"
LAST_ENTRY_WITHOUT_TYPES, TYPE, CALL = 10, 11, 12
POINTERS, CHECKPOINT_END = 47, 48


@pytest.fixture
def kept(tmp_path):
    """A copy of the program, which a test may delete."""
    return shutil.copy(program("types/kept.c", PROGRAMS / "types/kept_private.c"), tmp_path)


def types_of(trace):
    full = only(each for process in report(trace, "--top", "0")["processes"]
                for each in process["checkpoints"] if each["name"] == "full")
    return {each["type"]: each["blocks"] for each in full["types"] if each["type"] in EXPECTED}


def entries_of(trace):
    for frame in frames(trace.read_bytes()[20:]):
        frame.varint()
        while frame.more():
            yield frame.note()


@pytest.mark.quick
def test_they_outlast_the_program_and_packing(kept, trace, tmp_path):
    record(trace, kept, options=["--scan"], env={"SECRET": SECRET})
    run("rm", kept)
    heapsake("pack", trace, "-o", tmp_path / "packed")
    assert types_of(trace) == types_of(tmp_path / "packed") == EXPECTED
    assert not any(SECRET.encode() in data for _, _, data in entries_of(trace))


def test_calls_on_one_line_stay_one_site(kept, trace):
    record(trace, kept)
    sites = only(report(trace, "--top", "0")["processes"])["sites"]
    assert [site["allocations"] for site in sites if site["allocated_bytes"] == 320] == [10]
    assert types_of(trace) == EXPECTED


def test_a_forked_child_knows_the_types_that_it_inherited(kept, trace):
    record(trace, kept, "fork")
    assert types_of(trace) == EXPECTED


def test_a_spool_gets_them_as_it_is_read(kept, tmp_path):
    run(kept, env={"LD_PRELOAD": SHIM, "HEAPSAKE_OUTPUT": tmp_path / "spool"})
    assert types_of(tmp_path / "spool") == EXPECTED


def test_a_run_with_no_checkpoint_stores_none(kept, trace):
    record(trace, kept, env={"NO_CHECKPOINT": 1})
    assert max(kind for kind, _, _ in entries_of(trace)) <= LAST_ENTRY_WITHOUT_TYPES
    record(trace, kept)
    assert {TYPE, CALL} <= {kind for kind, _, _ in entries_of(trace)}


def test_a_run_that_scans_stores_them_before_its_first_checkpoint(trace):
    def has_calls():
        with contextlib.suppress(AssertionError):  # a frame is half written
            return any(kind == CALL for kind, _, _ in entries_of(trace))
        return False

    command = command_line("record", "--scan", "-o", trace, "--", build("two_spells.c"), 10)
    with started(*command, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "paused\n"
        wait_until(has_calls)
        assert not report(trace)["processes"][0]["checkpoints"]


def member(step, key, name):
    return varint(2 * step) + varint(key) + name + b"\0"


@pytest.mark.parametrize("kind", range(8))
def test_a_type_that_contains_itself_many_times_is_harmless(trace, kind):
    name = "\x1b[2Jknot"
    knot = entry(TYPE, 7, kind, 32, 7, data=name.encode() + b"\0" + member(0, 7, b"self") * 2000)
    blocks = 200
    to_the_next = varint(4) + varint(2 * 32)
    pointers = varint(0x1000 // 8) + varint(2 * 0x1020) + to_the_next * (blocks - 2)
    write_trace(trace, [knot, entry(CALL, 5, 0x40, 2, 7), *lane([
        note(FRAME, 1, 5, 0x40), note(STACK, 2, 0, data=varint(1)),
        alloc(0x1000, 32, 2), *[alloc(32, 32, 2)] * (blocks - 1),
        note(CHECKPOINT_BEGIN, 1, data=b"exit"), note(POINTERS, data=pointers),
        note(CHECKPOINT_END)])])
    checkpoint = only(only(report(trace)["processes"])["checkpoints"])
    found = only(each for each in checkpoint["types"] if each["blocks"])
    assert found["blocks"] == blocks and found["type"].endswith(name)
    for command in ["report"], ["why", "--leaks"]:
        assert "\x1b" not in heapsake(command[0], trace, *command[1:]).stdout


def test_types_reach_the_trace_before_a_slow_first_checkpoint_does(trace):
    record(trace, program("types/many_mappings.c"))
    first = only(report(trace)["processes"])["checkpoints"][0]
    assert "struct kept" in [each["type"] for each in first["types"]]

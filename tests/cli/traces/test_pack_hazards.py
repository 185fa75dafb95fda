"""`pack` never loses a trace, and a packed trace that is harmed never passes for a whole one."""
import json
import os
import subprocess
import tempfile
from pathlib import Path
from random import Random

import pytest
from forge import compressed
from hazards import build, preloaded
from support import HEAPSAKE, SOURCE, heapsake, report, started
from trace_reader import frames

pytestmark = pytest.mark.sanitized

ORIGINAL = SOURCE / "tests" / "traces" / "version-1.trace"
PACKED = ORIGINAL.with_name("version-1-packed.trace")
WITH_JUMPS = ORIGINAL.with_name("version-3.trace")
HEADER_BYTES = 20
ENTRY_PACKED, ENTRY_JUMPS = 10, 18


def flipped(data, bit):
    return data[:bit // 8] + bytes([data[bit // 8] ^ 1 << bit % 8]) + data[bit // 8 + 1:]


@pytest.mark.parametrize("parent", [None, "/dev/shm"])
def test_in_place(parent):
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        trace = Path(folder) / "trace"
        trace.write_bytes(ORIGINAL.read_bytes())
        trace.chmod(0o600)
        heapsake("pack", trace, "-o", trace)
        assert report(trace) == report(ORIGINAL)
        assert trace.stat().st_size < ORIGINAL.stat().st_size
        assert trace.stat().st_mode & 0o777 == 0o600 and os.listdir(folder) == ["trace"]


def test_through_a_pipe(trace):
    trace.write_bytes(heapsake("pack", ORIGINAL, "-o", "-", text=False).stdout)
    assert report(trace) == report(ORIGINAL)


@pytest.mark.parametrize("harm", [
    lambda data: data[:-1], lambda data: data[:len(data) // 2], lambda data: data[:HEADER_BYTES],
    lambda data: flipped(data, len(data) * 4), lambda data: b"", lambda data: b"no trace at all"])
def test_a_harmed_input_is_refused_and_left_alone(harm, trace):
    data = harm(ORIGINAL.read_bytes())
    trace.write_bytes(data)
    assert str(trace) in heapsake("pack", trace, "-o", trace, status=2).stderr
    assert trace.read_bytes() == data and list(trace.parent.iterdir()) == [trace]


@pytest.mark.parametrize("arguments, words", [
    ([ORIGINAL], "-o"), (["-", "-o", "packed"], "pipe"), ([ORIGINAL, "-o", "."], "cannot write"),
    ([ORIGINAL, "-o", "/dev/full"], "No space")])
def test_refusals(arguments, words, tmp_path):
    assert words in heapsake("pack", *arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("launcher", [True, False])
def test_a_run_that_goes_on_is_refused(launcher, trace, tmp_path):
    prefix = [HEAPSAKE, "record", "-o", trace, "--"] * launcher
    with started(*prefix, build("two_spells.c"), 100, stdin=subprocess.PIPE,
                 env={} if launcher else preloaded(trace)) as process:
        assert process.stdout.readline() == "paused\n"
        assert "cannot pack" in heapsake("pack", trace, "-o", tmp_path / "packed", status=2).stderr
    assert not list(tmp_path.glob("packed*"))


EACH_VERSION = pytest.mark.parametrize("packed", [PACKED, WITH_JUMPS], ids=lambda path: path.stem)


@EACH_VERSION
def test_a_harmed_packed_trace_is_never_complete(packed, trace):
    data, random, whole = packed.read_bytes(), Random(1), report(packed)
    for _ in range(40):
        for harmed in (data[:random.randrange(len(data))],
                       flipped(data, random.randrange(len(data) * 8))):
            trace.write_bytes(harmed)
            read = heapsake("report", trace, "--json", status=None)
            assert read.returncode in (0, 2)
            if not read.returncode:
                # A few bits of a zstd frame mean nothing.
                found = json.loads(read.stdout)
                assert not found["complete"] or (found == whole and len(harmed) == len(data))


@EACH_VERSION
def test_bad_records_in_a_sound_frame_crash_no_reader(packed, trace):
    data, random = packed.read_bytes(), Random(2)
    frame, = frames(data[HEADER_BYTES:])
    frame.varint()
    offsets = []
    while frame.more():
        kind, _, payload = frame.note()
        if kind in (ENTRY_PACKED, ENTRY_JUMPS):
            offsets += range(frame.tell() - len(payload), frame.tell())
    trace.write_bytes(data[:HEADER_BYTES] + compressed(frame.getvalue()))
    assert report(trace) == report(packed), "the reader must take such a frame for sound"
    statuses = set()
    for _ in range(150):
        content = bytearray(frame.getvalue())
        for offset in random.sample(offsets, 3):
            content[offset] = random.choice([0, 255, random.randrange(256)])
        trace.write_bytes(data[:HEADER_BYTES] + compressed(bytes(content)))
        statuses.add(heapsake("report", trace, "--json", status=None).returncode)
    assert statuses == {0}


def test_records_whose_jumps_are_lost_are_not_guessed(trace):
    data = WITH_JUMPS.read_bytes()
    frame, = frames(data[HEADER_BYTES:])
    frame.varint()
    number = frame.getvalue()[:frame.tell()]
    assert frame.note()[0] == ENTRY_JUMPS
    trace.write_bytes(data[:HEADER_BYTES] + compressed(number + frame.read()))
    document = report(trace)
    assert not document["complete"] and document["processes"][0]["totals"]["unknown_frees"] == 0

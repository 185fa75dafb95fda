"""A child that starts long after its fork, as on a busy machine, in a trace built to say so."""
import pytest

import otlp
from forge import (COMMAND, END, FORK_BEGIN, HEADER, IMAGE, IMAGE_END, PHASE_BEGIN, SLICE,
                   WATERMARK, alloc, compressed, entry, note, stamped_note, varint)
from watching import lines_of, of_type

pytestmark = pytest.mark.quick

MILLISECOND = 10**6
START = 1000 * MILLISECOND
FORK, CHILD_START = START + 5 * MILLISECOND, START + 35 * MILLISECOND
PARENT, CHILD, MONOTONIC, FORKED = 100, 101, 1, 1


def write_family(trace, child_stamp):
    """The child inherits a phase, so the replay has an event for it before its first record."""
    parent = (note(COMMAND, data=b"parent\0") + note(PHASE_BEGIN, START, data=b"work")
              + alloc(100, 64) + stamped_note(FORK - START, FORK_BEGIN))
    child = stamped_note(MILLISECOND, COMMAND) + stamped_note(40 * MILLISECOND, COMMAND)
    trace.write_bytes(HEADER + compressed(
        varint(0) + entry(IMAGE, 1, PARENT, 1, START, START, 0, 0, MONOTONIC, 0)
        + entry(SLICE, 1, 1, 0, 0, START, data=parent) + entry(WATERMARK, FORK + 1)
        + entry(IMAGE, 2, CHILD, PARENT, child_stamp, CHILD_START, FORK, FORK, MONOTONIC, FORKED)
        + entry(SLICE, 2, 1, 0, 0, child_stamp, data=child)
        + entry(IMAGE_END, 2, 1) + entry(IMAGE_END, 1, 1) + entry(END)))


# Where stamps are cycles, the time that they come to can lag behind a reading of the clock.
@pytest.mark.parametrize("child_stamp", [CHILD_START, START], ids=["same", "lagging"])
def test_it_is_not_seen_before_its_start(trace, child_stamp):
    write_family(trace, child_stamp)
    with otlp.receiver() as collector:
        lines = lines_of(trace, "--otlp", collector.url, "--interval", "10ms")
    seen = [line["time_us"] * 1000 for line in of_type(lines, "interval")
            if any(process["pid"] == CHILD for process in line["processes"])]
    assert seen[0] == 40 * MILLISECOND
    posted = otlp.Telemetry(body for _, _, body in collector.posts)
    assert set(posted.values(CHILD, "heap.live")) == {64}

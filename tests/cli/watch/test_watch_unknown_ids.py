"""A trace, built by docs/trace-format.md, that uses ids which it does not define."""
import json

import pytest

from export_readers import Profile
from exports import FORMATS
from forge import (COMMAND, CONTEXT, END, HEADER, IMAGE, IMAGE_END, SLICE, STACK, compressed, entry,
                   stamped_note, varint)
from support import heapsake, only
from watching import of_type

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]

START, MILLISECOND = 10**9, 10**6
ALLOC, STAMPED, WITH_STACK = 1, 0x08, 0x20


def stamped_alloc(size, stack):
    return bytes([ALLOC | STAMPED | WITH_STACK]) + b"".join(
        map(varint, (5 * MILLISECOND, 200, size, 0, stack)))


@pytest.fixture(name="strange")
def write_strange_trace(trace):
    records = b"".join([
        stamped_note(MILLISECOND, COMMAND, data=b"strange\0"),
        stamped_note(MILLISECOND, CONTEXT, 7, 0x1234),  # an owner with no name
        stamped_alloc(100, 50),  # a stack that is not defined
        stamped_note(MILLISECOND, CONTEXT, 7, 0x1234),
        stamped_note(MILLISECOND, STACK, 2, 0, data=varint(99)),  # nor is its frame
        stamped_alloc(20, 2),
        stamped_note(MILLISECOND, CONTEXT, 7, 0), stamped_note(MILLISECOND, CONTEXT, 7, 0)])
    trace.write_bytes(HEADER + compressed(
        varint(0) + entry(IMAGE, 0, 7, 1, START, START, 0, 0, 1, 0, data=b"system")
        + entry(SLICE, 0, 1, 0, 0, START, 0, data=records) + entry(IMAGE_END, 0, 1) + entry(END)))
    return trace


def test_placeholders_and_one_warning(strange):
    result = heapsake("watch", strange, "--json", "--interval", "1ms")
    assert "before the trace defines it" in only(result.stderr.splitlines())
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    process = only(of_type(lines, "interval")[-1]["processes"])
    assert process["owners"] == {"(unknown)": {"live_bytes": 120}}
    assert sum(site["live_bytes"] for site in process["sites"]) == 120
    assert {frame["function"] for site in process["sites"] for frame in site["frames"]} == {
        "(unknown)"}


def test_every_format_takes_it(strange, tmp_path):
    for kind in FORMATS:
        heapsake("export", strange, "--format", kind, "-o", tmp_path / kind)
    assert Profile(tmp_path / "pprof").total("inuse_space", owner="(unknown)") == 120
    assert (tmp_path / "folded").read_text() == "(unknown) 100\n(unknown) 20\n"

"""A trace, built by docs/trace-format.md, that uses ids which it does not define."""
import ctypes
import json
import struct

import pytest

from export_readers import Profile
from exports import FORMATS
from support import heapsake, only
from watching import of_type

START, MILLISECOND = 10**9, 10**6
IMAGE, PIECE, IMAGE_END, END = 1, 2, 3, 9
CONTEXT, STACK, COMMAND = 1, 6, 7
ALLOC, NOTE, STAMPED, WITH_STACK = 1, 7, 0x08, 0x20


def varints(*numbers):
    return b"".join(b"\0" + struct.pack("<Q", number) for number in numbers)


def note(kind, numbers=(), payload=b""):
    return varints(kind, len(numbers), *numbers, len(payload)) + payload


def lane_note(*parts):
    return bytes([NOTE | STAMPED]) + varints(MILLISECOND) + note(*parts)


def allocation(size, stack):
    return bytes([ALLOC | STAMPED | WITH_STACK]) + varints(5 * MILLISECOND, 200, size, 0, stack)


def frame(content):
    checksum_flag = 201
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_createCCtx.restype = ctypes.c_void_p
    context, output = ctypes.c_void_p(zstd.ZSTD_createCCtx()), ctypes.create_string_buffer(4096)
    zstd.ZSTD_CCtx_setParameter(context, checksum_flag, 1)
    size = zstd.ZSTD_compress2(context, output, ctypes.c_size_t(len(output)), content,
                               ctypes.c_size_t(len(content)))
    zstd.ZSTD_freeCCtx(context)
    return output[:size]


@pytest.fixture(name="strange")
def write_strange_trace(trace):
    records = b"".join([
        lane_note(COMMAND, [], b"strange\0"),
        lane_note(CONTEXT, [7, 0x1234]),  # an owner with no name
        allocation(100, 50),  # a stack that is not defined
        lane_note(CONTEXT, [7, 0x1234]),
        lane_note(STACK, [2, 0], varints(99)),  # nor is its frame
        allocation(20, 2),
        lane_note(CONTEXT, [7, 0]), lane_note(CONTEXT, [7, 0])])
    header = bytes.fromhex("5e2a4d180c000000") + b"heapsake" + struct.pack("<I", 1)
    trace.write_bytes(header + frame(
        varints(0) + note(IMAGE, [0, 7, 1, START, START, 0, 0, 1, 0], b"system")
        + note(PIECE, [0, 1, 0, 0, START, 0], records) + note(IMAGE_END, [0, 1]) + note(END)))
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

"""A reader that follows docs/trace-format.md, and shares no code with heapsake, gets its totals."""
import collections
import struct

import pytest

from support import SHIM, SOURCE, heapsake, program, record, report, run
from trace_reader import Input, frames

pytestmark = pytest.mark.quick

SLICE, END, PACKED = 2, 9, 10
ALLOC, FREE, RESIZE_BEGIN, RESIZED, RESIZE_FREED, RESIZE_FAILED, NOTE = range(1, 8)


def entries(path, wanted):
    """The numbers and the bytes of each entry of one type."""
    data = path.read_bytes()
    assert data[:20] == bytes.fromhex("5e2a4d180c000000") + b"heapsake" + struct.pack("<I", 1)
    for number, frame in enumerate(frames(data[20:])):
        assert frame.varint() == number
        while frame.more():
            kind, numbers, payload = frame.note()
            if kind == wanted:
                yield numbers, payload
    assert kind == END


def chunks_of_trace(path):
    """The lane, the sequence number, the base stamp and the records of each chunk."""
    stamps, records = {}, collections.defaultdict(bytes)
    for (_, lane, sequence, offset, stamp, *_), payload in entries(path, SLICE):
        assert offset == len(records[lane, sequence])
        stamps.setdefault((lane, sequence), stamp)
        records[lane, sequence] += payload
    return [(*key, stamps[key], records[key]) for key in records]


def chunks_of_spool(folder):
    path, = folder.glob("*-*.heapsake-spool")
    data = path.read_bytes()
    assert data[:12] == b"\x89HSSPOOL" + struct.pack("<I", 1)
    first, = struct.unpack_from("<Q", data, 120)
    while first:
        older, resume = struct.unpack_from("<2Q", data, first + 48)
        offset = resume or first
        while offset:
            magic, _, lane, _, sequence, stamp, committed, _, following = struct.unpack_from(
                "<4s3I2Q2IQ", data, offset)
            assert magic == b"\x89CHK"
            yield lane, sequence, stamp, data[offset + 64:offset + 64 + committed]
            offset = following
        first = older


def events(lane, sequence, stamp, records):
    address, records = 0, Input(records)
    while records.more():
        tag, size = records.read(1)[0], None
        kind = tag & 7
        stamp += records.varint() if tag & 0x08 else 0
        if kind in (ALLOC, FREE, RESIZE_BEGIN, RESIZED):
            address += records.zigzag() * (1 if tag & 0x10 else 16)
        if kind in (ALLOC, RESIZED):
            size, *_ = (records.varint() for _ in range(3 if tag & 0x20 else 2))
        if kind == NOTE:
            records.note()
        yield stamp, lane, sequence, records.tell(), kind, address, size


def merged(chunks):
    return [(lane, kind, address, size) for _, lane, _, _, kind, address, size in sorted(
        event for chunk in chunks for event in events(*chunk))]


def packed_events(path, series):
    """The same as `merged` gives. `series` is left with those of the last entry."""
    for (_, lane, _, newest, *_), payload in entries(path, PACKED):
        records, sizes, given, address, stack = Input(payload), collections.Counter(), 0, 0, 0
        series.clear()
        while records.more():
            tag, block, size = records.read(1)[0], None, None
            kind, form = tag & 7, tag & 0x30
            if not tag:
                _, lane = records.varint(), records.varint()
                continue
            if tag & 0x08:
                records.zigzag()
            if kind > RESIZED or form == 0x30:
                pass
            elif form == 0x20:
                block = address = address + records.zigzag()
            elif form == 0x00 and kind in (ALLOC, RESIZED):
                block = newest = newest + 1
            elif form == 0x00:
                block = given = newest - records.varint()
            elif tag & 0x40 and kind in (FREE, RESIZE_BEGIN):
                number = records.varint()
                block = given = series[number] = series.get(number, 0) + records.zigzag()
            else:
                block = given = given + records.zigzag()
            if kind in (ALLOC, RESIZED):
                stack = records.varint() if tag & 0x40 else stack
                size = sizes[stack % 4096] = records.varint() if tag & 0x80 else sizes[stack % 4096]
                if form == 0x20:
                    records.varint()
            if kind == NOTE:
                records.note()
            yield lane, kind, block, size


def totals(ordered):
    live, resizing, sizes, held, peak = {}, {}, [], 0, 0
    for lane, kind, address, size in ordered:
        if kind == RESIZE_BEGIN:
            resizing[lane] = address
        elif kind in (FREE, RESIZED, RESIZE_FREED):
            held -= live.pop(address if kind == FREE else resizing[lane])
        if kind in (ALLOC, RESIZED):
            live[address] = size
            sizes.append(size)
            held += size
            peak = max(peak, held)
    return {"allocations": len(sizes), "allocated_bytes": sum(sizes), "peak_bytes": peak,
            "unfreed_bytes": sum(live.values())}


def assert_same_totals(ordered, path):
    process, = report(path)["processes"]
    ours = totals(ordered)
    assert ours["allocations"] > 10000
    assert ours == {key: process["totals"][key] for key in ours}


def test_a_trace_file(trace):
    record(trace, program("bookkeepers.c"), "locked", 5000)
    assert_same_totals(merged(chunks_of_trace(trace)), trace)


def test_a_spool(tmp_path):
    run(program("bookkeepers.c"), "locked", 5000,
        env={"LD_PRELOAD": SHIM, "HEAPSAKE_OUTPUT": tmp_path})
    assert_same_totals(merged(chunks_of_spool(tmp_path)), tmp_path)


@pytest.mark.parametrize("options", [[], ["--scan"]], ids=["ordinals", "addresses"])
def test_a_packed_trace(trace, options):
    record(trace, program("bookkeepers.c"), "locked", 5000, options=options)
    heapsake("pack", trace, "-o", trace)
    assert_same_totals(packed_events(trace, {}), trace)


def test_the_stored_trace_with_series():
    path, series = SOURCE / "tests" / "traces" / "version-1-series.trace", {}
    assert_same_totals(packed_events(path, series), path)
    assert len(series) == 2

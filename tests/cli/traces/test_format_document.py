"""A reader that follows docs/trace-format.md, and shares no code with heapsake, gets its totals."""
import collections
import itertools
import struct

import pytest

from support import SHIM, SOURCE, heapsake, program, record, report, run
from trace_reader import Input, frames

pytestmark = pytest.mark.quick

SLICE, END, PACKED, JUMPS = 2, 9, 10, 18
ALLOC, FREE, RESIZE_BEGIN, RESIZED, RESIZE_FREED, RESIZE_FAILED, NOTE = range(1, 8)


def entries(path, wanted, version=1):
    """The numbers and the bytes of each entry of one type."""
    data = path.read_bytes()
    assert data[:16] == bytes.fromhex("5e2a4d180c000000") + b"heapsake"
    assert data[16:20] == struct.pack("<I", version)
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


def is_near(start, end):
    return -32 <= end - start < 32


def stamp_steps(column):
    """The step of each record in turn."""
    while column.more():
        yield from [0] * column.varint()
        yield column.zigzag()
    yield from itertools.repeat(0)


def packed_records(path, version, series, forms):
    """What `merged` gives, each after its stamp. `series` is left with those of the last entry, and
    `forms` with all that named a block."""
    all_jumps = {numbers[0]: payload for numbers, payload in entries(path, JUMPS, version)}
    for numbers, payload in entries(path, PACKED, version):
        _, lane, stamp, newest, stamp_bytes, jumps_number, jumps_offset, *_ = numbers
        records = Input(payload[:len(payload) - stamp_bytes])
        steps = stamp_steps(Input(payload[len(payload) - stamp_bytes:]))
        jumps = Input(all_jumps.get(jumps_number, b"")[jumps_offset:])
        sizes, given, address, stack, places = collections.Counter(), 0, 0, 0, [0] * 4
        series.clear()
        while records.more():
            tag, block, size, before = records.read(1)[0], None, None, given
            kind = tag & 7
            form = tag & (0xf0 if kind in (FREE, RESIZE_BEGIN) else 0x30)
            if not tag:
                _, lane = records.varint(), records.varint()
                continue
            stamp += next(steps) + (records.zigzag() if tag & 0x08 else 0)
            forms.add(form)
            if kind > RESIZED or form == 0x30:
                pass
            elif form == 0x20:
                block = address = address + records.zigzag()
            elif form == 0x00 and kind in (ALLOC, RESIZED):
                block = newest = newest + 1
            elif form == 0x00:
                block = given = newest - records.varint()
            elif form == 0x50:
                number = records.varint()
                block = given = series[number] = series.get(number, 0) + records.zigzag()
            elif form == 0x80:
                block = given = newest - jumps.varint() + records.varint()
            elif form == 0x90:
                step, place = divmod(records.varint(), 4)
                block = given = places[place] + (-(step + 1) // 2 if step % 2 else step // 2)
            else:
                block = given = given + records.zigzag()
            if not is_near(before, given):
                places.pop(next((i for i in range(4) if is_near(places[i], given)), 3))
                places.insert(0, before)
            if kind in (ALLOC, RESIZED):
                stack = records.varint() if tag & 0x40 else stack
                size = sizes[stack % 4096] = records.varint() if tag & 0x80 else sizes[stack % 4096]
                if form == 0x20:
                    records.varint()
            if kind == NOTE:
                records.note()
            yield stamp, lane, kind, block, size


def packed_events(path, series, version=1):
    return (record[1:] for record in packed_records(path, version, series, set()))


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
    assert_same_totals(packed_events(trace, {}, 3), trace)


def test_the_stored_trace_with_series():
    path, series = SOURCE / "tests" / "traces" / "version-1-series.trace", {}
    assert_same_totals(packed_events(path, series), path)
    assert len(series) == 2


def test_a_packed_trace_frees_the_same_blocks_in_the_same_order(trace):
    record(trace, program("hash_order.c"), 3000, 3)
    expected, ordinals, counter = [], {}, itertools.count(1)
    for stamp, *_, kind, address, size in sorted(
            event for chunk in chunks_of_trace(trace) for event in events(*chunk)):
        if kind == ALLOC:
            ordinals[address] = next(counter)
        if kind != NOTE:
            expected.append((stamp, kind, ordinals[address], size))
    heapsake("pack", trace, "-o", trace)
    forms = set()
    found = [(stamp, kind, block, size)
             for stamp, _, kind, block, size in packed_records(trace, 3, {}, forms) if kind != NOTE]
    assert [each[1:] for each in found] == [each[1:] for each in expected]
    assert all(0 <= exact[0] - coarse[0] < 1 << 21 for exact, coarse in zip(expected, found))
    assert forms >= {0x00, 0x10, 0x80, 0x90}


def test_the_stored_trace_of_version_3_has_every_form_of_ordinal():
    path, forms = SOURCE / "tests" / "traces" / "version-3.trace", set()
    assert_same_totals((record[1:] for record in packed_records(path, 3, {}, forms)), path)
    assert forms == {0x00, 0x10, 0x50, 0x80, 0x90}

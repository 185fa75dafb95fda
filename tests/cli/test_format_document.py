"""A reader that follows docs/trace-format.md, and shares no code with heapsake, gets its totals."""
import collections
import ctypes
import io
import struct

from support import SHIM, program, record, report, run

PIECE, END = 2, 9
ALLOC, FREE, RESIZE_BEGIN, RESIZED, RESIZE_FREED, RESIZE_FAILED, NOTE = range(1, 8)


class Input(io.BytesIO):
    def more(self):
        return self.tell() < len(self.getbuffer())

    def varint(self):
        first = self.read(1)
        if not first[0]:
            return int.from_bytes(self.read(8), "little")
        length = (first[0] & -first[0]).bit_length()
        return int.from_bytes(first + self.read(length - 1), "little") >> length

    def zigzag(self):
        number = self.varint()
        return -(number + 1) // 2 if number % 2 else number // 2

    def note(self):
        kind = self.varint()
        numbers = [self.varint() for _ in range(self.varint())]
        return kind, numbers + [0] * 12, self.read(self.varint())


def frames(data):
    zstd = ctypes.CDLL("libzstd.so.1")
    content = ctypes.create_string_buffer(1 << 20)
    while data:
        size = zstd.ZSTD_findFrameCompressedSize(data, ctypes.c_size_t(len(data)))
        length = zstd.ZSTD_decompress(content, ctypes.c_size_t(len(content)), data,
                                      ctypes.c_size_t(size))
        assert size > 0 and length > 0
        yield Input(content[:length])
        data = data[size:]


def chunks_of_trace(path):
    """The lane, the sequence number, the base stamp and the records of each chunk."""
    data = path.read_bytes()
    assert data[:20] == bytes.fromhex("5e2a4d180c000000") + b"heapsake" + struct.pack("<I", 1)
    stamps, records = {}, collections.defaultdict(bytes)
    for number, frame in enumerate(frames(data[20:])):
        assert frame.varint() == number
        while frame.more():
            kind, numbers, payload = frame.note()
            if kind == PIECE:
                _, lane, sequence, offset, stamp = numbers[:5]
                assert offset == len(records[lane, sequence])
                stamps.setdefault((lane, sequence), stamp)
                records[lane, sequence] += payload
    assert kind == END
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


def totals(chunks):
    live, resizing, sizes, peak = {}, {}, [], 0
    for _, lane, _, _, kind, address, size in sorted(
            event for chunk in chunks for event in events(*chunk)):
        if kind == RESIZE_BEGIN:
            resizing[lane] = address
        elif kind in (FREE, RESIZED, RESIZE_FREED):
            del live[address if kind == FREE else resizing[lane]]
        if kind in (ALLOC, RESIZED):
            live[address] = size
            sizes.append(size)
            peak = max(peak, sum(live.values()))
    return {"allocations": len(sizes), "allocated_bytes": sum(sizes), "peak_bytes": peak,
            "unfreed_bytes": sum(live.values())}


def assert_same_totals(chunks, path):
    process, = report(path)["processes"]
    ours = totals(chunks)
    assert ours["allocations"] > 10000
    assert ours == {key: process["totals"][key] for key in ours}


def test_a_trace_file(trace):
    record(trace, program("bookkeepers.c"), "locked", 5000)
    assert_same_totals(chunks_of_trace(trace), trace)


def test_a_spool(tmp_path):
    run(program("bookkeepers.c"), "locked", 5000,
        env={"LD_PRELOAD": SHIM, "HEAPSAKE_OUTPUT": tmp_path})
    assert_same_totals(chunks_of_spool(tmp_path), tmp_path)

"""Writes traces that no shim would, by docs/trace-format.md."""
import ctypes
import struct

HEADER = bytes.fromhex("5e2a4d180c000000") + b"heapsake" + struct.pack("<I", 1)
IMAGE, SLICE, IMAGE_END, WATERMARK, SYMBOL, END = 1, 2, 3, 4, 5, 9
CONTEXT, NAME, FRAME, STACK, COMMAND, FORK_BEGIN, FORK_END = 1, 3, 5, 6, 7, 13, 14
PHASE_BEGIN, PHASE_END, COUNTER, LABEL, ROOT, DESTROYED = 20, 21, 25, 26, 27, 36
MAP, CHECKPOINT_BEGIN, RANGE, CHECKPOINT_END, RESIDENT = 30, 41, 44, 48, 59
PART_BYTES = 400000  # two fit in a frame


def varint(number):
    for length in range(1, 9):
        if number < 1 << 7 * length:
            return ((number << 1 | 1) << length - 1).to_bytes(length, "little")
    return b"\0" + struct.pack("<Q", number)


def entry(kind, *numbers, data=b""):
    return b"".join(map(varint, (kind, len(numbers), *numbers, len(data)))) + data


def note(kind, *numbers, data=b""):
    return b"\x07" + entry(kind, *numbers, data=data)


def stamped_note(delay, kind, *numbers, data=b""):
    return b"\x0f" + varint(delay) + entry(kind, *numbers, data=data)


def alloc(step, size, stack=0, slack=0):
    """A block `step` bytes after the lane's last address."""
    return b"\x31" + b"".join(map(varint, (2 * step, size, slack, stack)))


def parts(items):
    part = bytearray()
    for item in items:
        part += item
        if len(part) > PART_BYTES:
            yield bytes(part)
            part.clear()
    yield bytes(part)


def lane(records, number=1, image=1):
    """The slices of a lane of one chunk."""
    offset = 0
    for part in parts(records):
        yield entry(SLICE, image, number, 0, offset, 0 if offset else 1000, data=part)
        offset += len(part)


def compressed(content):
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_createCCtx.restype = ctypes.c_void_p
    context, checksum_flag = ctypes.c_void_p(zstd.ZSTD_createCCtx()), 201
    frame = ctypes.create_string_buffer(2 << 20)
    zstd.ZSTD_CCtx_setParameter(context, checksum_flag, 1)
    size = zstd.ZSTD_compress2(context, frame, ctypes.c_size_t(len(frame)), content,
                               ctypes.c_size_t(len(content)))
    zstd.ZSTD_freeCCtx(context)
    assert size > 0
    return frame[:size]


def write_trace(path, entries):
    """A whole trace of one process that exits, with these entries."""
    entries = [entry(IMAGE, 1, 100, 1, 1000, 1000), *entries, entry(IMAGE_END, 1, 1), entry(END)]
    path.write_bytes(HEADER + b"".join(
        compressed(varint(number) + part) for number, part in enumerate(parts(entries))))
    return path

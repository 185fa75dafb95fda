"""Damaged and hostile frames, variables and vtables cost names, and nothing else."""
import json
import os
import random

import pytest
from forge import CHECKPOINT_BEGIN, SYMBOL, alloc, entry, lane, note, varint, write_trace
from support import heapsake, only

pytestmark = pytest.mark.sanitized

GLOBAL, TYPE, VARIABLE, VTABLE, LOCALS = 6, 11, 14, 15, 16
REGISTERS, RANGE, POINTERS, CHECKPOINT_END = 43, 44, 47, 48
WANTED, THREAD_LOCALS, THREAD_FRAME, VTABLE_NUMBER, VTABLE_POINTERS = range(54, 59)
MODULE, CODE, TID, POINTER, STRUCT = 5, 0x40, 100, 7, 8
HEAP, STATIC, THREAD_DATA, STACK = 0x1000, 0x20000, 0x30000, 0x40000
SEEDS = int(os.environ.get("HEAPSAKE_TEST_SEEDS", "40"))
SECONDS = 30  # a generous timeout: each case takes about a second


def local(base, offset, name, staleness=0):
    return [POINTER, base, 2 * offset, 8, 0, 0, staleness, name + b"\0"]


def pointer(address, block):
    return note, POINTERS, [], [address // 8, 2 * (HEAP + 32 * block)]


# By docs/trace-format.md: a function to write it, its type, its numbers, its bytes' fields.
ENTRIES = [
    (entry, SYMBOL, [MODULE, CODE], [3, b"serve\0serve.c\0"]),
    (entry, TYPE, [STRUCT, 4, 32, 0], [b"Session\0", 2 * 8, POINTER, b"next\0"]),
    (entry, TYPE, [POINTER, 2, 8, STRUCT], [b"Session *\0"]),
    (entry, GLOBAL, [MODULE, 0x100, 8], [b"cache"]),
    (entry, VARIABLE, [MODULE, 0, 0x100, 8, STRUCT, 8], [b"load::cache"]),
    (entry, VARIABLE, [MODULE, 1, 16, 8, POINTER, 0], [b"current"]),
    (entry, VTABLE, [MODULE, 0x200, STRUCT], []),
    (entry, LOCALS, [MODULE, CODE],
     local(1, 8, b"spilled", 2) + local(3 + 3, 0, b"live") + local(3 + 12, 0, b"saved", 1)),
]
NOTES = [
    (note, WANTED, [MODULE, 2, 0], [2 * CODE]),
    (note, THREAD_FRAME, [TID, MODULE, CODE, STACK, 64, 0, 0],
     [2 * 3, HEAP + 32 * 3, 2 * 12 + 1, 2 * 32]),
    (note, REGISTERS, [TID], [HEAP + 32 * 3]),
    (note, THREAD_LOCALS, [MODULE, 2 * 64 - 1, 64], []),
    (note, VTABLE_NUMBER, [1, MODULE, 0x200], []),
    (note, VTABLE_POINTERS, [], [(HEAP + 32 * 2) // 8, 1]),
    (note, RANGE, [STATIC, 0x1000, 2, MODULE, STATIC], []), pointer(STATIC + 0x100, 0),
    (note, RANGE, [THREAD_DATA, 0x100, 3, TID, THREAD_DATA + 64], []), pointer(THREAD_DATA + 16, 1),
    (note, RANGE, [STACK, 0x1000, 4, TID], []), pointer(STACK + 8, 2), pointer(STACK + 32, 4),
]
BLOCKS = 5


def encoded(items):
    for write, kind, numbers, fields in items:
        yield write(kind, *numbers, data=b"".join(
            field if isinstance(field, bytes) else varint(field) for field in fields))


def forged(trace, entries, notes):
    return write_trace(trace, [*entries, *lane([
        alloc(HEAP, 32), *[alloc(32, 32)] * (BLOCKS - 1), note(CHECKPOINT_BEGIN, 1, data=b"exit"),
        *notes, note(CHECKPOINT_END)])])


def chains_of(trace):
    answer = heapsake("why", trace, "--json", "--owner", "(none)", "--top", "0", timeout=SECONDS)
    return only(json.loads(answer.stdout)["processes"])["chains"]


def assert_all_are_held(trace):
    chains = chains_of(trace)
    assert sum(chain["count"] for chain in chains) == BLOCKS
    assert all(chain["root"]["kind"] != "nothing" for chain in chains)


def test_a_trace_that_follows_the_document(trace):
    assert {(chain["root"]["kind"], chain["root"].get("function"), chain["root"]["variable"],
             *(only(chain["steps"])[key] for key in ("member", "type")))
            for chain in chains_of(forged(trace, encoded(ENTRIES), encoded(NOTES)))} == {
        ("global", None, "load::cache", "next", "Session"),
        ("thread_local", None, "current", None, "Session"),
        ("stack", "serve", "spilled", None, "Session"),  # by its vtable
        ("registers", "serve", "live", None, "Session"),
        ("stack", "serve", "saved", None, None)}


def damaged(items, generator):
    """Leaves alone the notes that decide what is reachable."""
    def changed(value):
        if generator.random() > 0.15:
            return value
        if isinstance(value, bytes):
            return generator.choice([b"", b"\0", b"\x1b[2J\0", value[:-1], b"\xff" * 5000])
        return generator.choice([0, 1, 7, value + 1, value + 8, 2**32 - 1, 2**32, 2**63, 2**64 - 8,
                                 2**64 - 1])

    for write, kind, numbers, fields in items:
        if write is note and kind < WANTED:
            yield write, kind, numbers, fields
            continue
        for _ in range(generator.choice([0, 1, 1, 1, 1, 1, 1, 3])):
            kept = generator.choice([len(fields)] * 4 + [generator.randint(0, len(fields))])
            yield write, kind, [*map(changed, numbers)], [*map(changed, fields[:kept])]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_damaged_values_leave_every_block_held(seed, trace):
    generator = random.Random(seed)
    forged(trace, encoded(damaged(ENTRIES, generator)), encoded(damaged(NOTES, generator)))
    assert_all_are_held(trace)
    assert "\x1b" not in heapsake("why", trace, "--owner", "(none)", errors="replace").stdout


def test_a_frame_with_too_many_variables_is_refused(trace):
    def with_locals(count):
        return forged(trace, encoded([(entry, LOCALS, [MODULE, CODE], local(1, 8, b"v") * count)]),
                      encoded(NOTES))

    assert_all_are_held(with_locals(512))
    assert "more than 512 variables in a frame" in heapsake(
        "report", with_locals(513), status=2).stderr


def test_many_variables_in_many_registers_cost_little_for_each_pointer(trace):
    crowd = (entry, LOCALS, [MODULE, CODE], local(3, 0, b"v") * 512)
    frame = note(THREAD_FRAME, TID, MODULE, CODE, STACK, data=(varint(0) + varint(HEAP)) * 4000)
    assert_all_are_held(forged(trace, encoded([crowd, *ENTRIES]), [
        frame, *[note(REGISTERS, TID, data=varint(HEAP) * 5000)] * 40, *encoded(NOTES)]))


def test_frames_among_the_pointers_are_not_sorted_again_and_again(trace):
    held, = encoded([pointer(STACK + 8, 2)])
    assert_all_are_held(forged(trace, encoded(ENTRIES), [*encoded(NOTES), *(
        note(THREAD_FRAME, TID, MODULE, CODE, STACK + 16 * (70000 - index), 16) + held
        for index in range(1, 60000))]))


def test_many_thread_locals_cost_little_each(trace):
    variables = [entry(VARIABLE, MODULE, 1, 8 * index, 8, data=b"v")
                 for index in range(200000, 0, -1)]
    blocks = [note(THREAD_LOCALS, MODULE, 2 * 4096, 8)] * 20000
    held = note(POINTERS, data=varint(THREAD_DATA // 8) + varint(2 * HEAP) + varint(0) * 10000)
    assert_all_are_held(forged(trace, [*encoded(ENTRIES), *variables],
                               [*blocks, *encoded(NOTES), *[held] * 10]))

"""The division of the RSS, on forged heaps, against a model that looks at every byte."""
from collections import Counter
from random import Random

import pytest
from forge import (CHECKPOINT_BEGIN, CHECKPOINT_END, MAP, RANGE, RESIDENT, alloc, lane, note,
                   varint, write_trace)
from support import heapsake, only, report

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]

START, PAGES = 1 << 30, 48


def resident_note(pages, page_bytes):
    pairs = [(page - before - 1, 1) for before, page in zip([-1, *pages], pages)]
    return note(RESIDENT, START, PAGES * page_bytes, 0, len(pages) * page_bytes, page_bytes,
                data=b"".join(varint(number) for pair in pairs for number in pair))


def forged(trace, blocks, size, *notes):
    """A heap in one mapping of the allocator's. A block is an offset, a size and its slack."""
    steps = [after[0] - before[0] for before, after in zip([(-START,), *blocks], blocks)]
    write_trace(
        trace,
        lane([
            note(MAP, START, size, 0, 1),
            *(alloc(step, size, slack=slack) for step, (_, size, slack) in zip(steps, blocks)),
            note(CHECKPOINT_BEGIN, data=b"now"), *notes,
            note(RANGE, START, size),
            note(CHECKPOINT_END)
        ]))
    return only(only(report(trace)["processes"])["checkpoints"])["resident"]


@pytest.mark.parametrize("page_bytes", [4096, 16384])
@pytest.mark.parametrize("seed", range(15))
def test_every_byte_is_in_the_right_part(trace, seed, page_bytes):
    random = Random(seed)
    blocks, offset, parts = [], 0, {}
    while True:
        offset += random.choice([0, 0, 8, 1000, -offset % page_bytes, 3 * page_bytes])
        size = random.choice([1, 24, 700, page_bytes, 3 * page_bytes + 5])
        slack = random.choice([0, 7, 3000])
        if offset + size + slack > PAGES * page_bytes:
            break
        blocks.append((offset, size, slack))
        parts.update(dict.fromkeys(range(offset, offset + size), "live_bytes"))
        parts.update(dict.fromkeys(range(offset + size, offset + size + slack), "overhead_bytes"))
        offset += size + slack
    pages = [page for page in range(PAGES) if random.random() < 0.7]

    expected, by_eighths = Counter(), [0] * 9
    for page in pages:
        used = Counter(parts.get(at) for at in range(page * page_bytes, (page + 1) * page_bytes))
        free = used.pop(None, 0)
        expected += used + Counter({"pinned_bytes" if used else "kept_bytes": free})
        by_eighths[-(-8 * (page_bytes - free) // page_bytes)] += page_bytes
    resident = forged(trace, blocks, PAGES * page_bytes, resident_note(pages, page_bytes))
    assert {key: value for key, value in resident.items() if key.endswith("_bytes") and value} == {
        "total_bytes": len(pages) * page_bytes, **expected}
    assert resident["occupancy"]["bytes_by_eighths"] == by_eighths


@pytest.mark.parametrize("numbers, pairs", [
    ((START, 1 << 60, 0, 1 << 60, 4096), (0, 1 << 48)),
    ((START, 1 << 20, 0, 1 << 20, 4096), (1 << 63, 1 << 63)),
    ((2**64 - 4096, 1 << 20, 0, 2**64 - 1, 4096), (0, 256)),
    ((START, 1 << 20, 0, 4096, 4096), (0, 256)),
    ((START, 1 << 20, 0, 1 << 20, 0), (0, 256)),
    ((START, 1 << 20, 99, 1 << 20, 4096), (0, 256))], ids=str)
def test_notes_that_no_shim_would_write_are_read_at_once(trace, numbers, pairs):
    strange = note(RESIDENT, *numbers, data=b"".join(map(varint, pairs)))
    forged(trace, [(0, 1 << 59, 0), (4096, 100, 0), (1 << 61, 2**64 - 1, 9)], 1 << 60, strange,
           strange)
    heapsake("report", trace, "--top", "0", timeout=20)
    heapsake("explain", trace, timeout=20)

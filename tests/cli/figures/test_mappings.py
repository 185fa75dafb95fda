"""The program's own mappings by phase, owner and call site, and the heap against the RSS."""
import re
from random import Random

import pytest
from pool_model import PAGE, Model, compare, mapping_step, random_model
from support import heapsake, only, phase, program, record, report

pytestmark = [pytest.mark.newest, pytest.mark.sanitized]

MIB = 1 << 20


@pytest.mark.parametrize("seed", range(12))
def test_random_programs_agree_with_the_model(seed):
    compare(random_model(Random(seed), mapping_step, 400))


def test_brk_counts_as_sbrk_does():
    model = Model()
    model.move_break(50)
    model.move_break(-20)
    totals = only(compare(model)["processes"])["totals"]
    assert (totals["peak_mapped_bytes"], totals["mapped_bytes"]) == (5000, 3000)


@pytest.mark.quick
def test_one_mremap_moves_what_several_calls_mapped():
    model = Model()
    model.map("map_here", 0, 4)
    model.map("map_there", 4, 6)
    model.move(0, 6, 20)
    totals = only(compare(model)["processes"])["totals"]
    assert totals["peak_mapped_bytes"] == totals["mapped_bytes"] == 6 * PAGE


def footprint(trace, case):
    record(trace, program("beyond_malloc/footprint.c"), case)
    return only(report(trace)["processes"]), heapsake("report", trace).stdout


def test_fragmentation_is_rss_beyond_the_heap(trace):
    process, text = footprint(trace, "fragments")
    work = phase(process, "work")
    assert (work["end_bytes"], work["end_mapped_bytes"]) == (40 * MIB // 16, 0)
    assert work["end_rss_bytes"] - work["start_rss_bytes"] > 39 * MIB
    row = re.search(r"RSS beyond heap.*\n +work +2\.50? MiB +\S+ MiB +(\S+) MiB +0 B", text)
    assert float(row[1]) > 37
    assert "By the end of work" in text and "fragmentation" in text


def test_growth_is_in_the_heap(trace):
    process, text = footprint(trace, "grows")
    assert phase(process, "work")["end_bytes"] == 40 * MIB
    assert "RSS over the same time" in text and "fragmentation" not in text


def test_a_mapping_is_neither(trace):
    process, text = footprint(trace, "maps")
    work = phase(process, "work")
    assert (work["end_bytes"], work["retained_mapped_bytes"]) == (0, 40 * MIB)
    assert re.search(r"40\.0 MiB +40\.0 MiB +owner arena\n +40\.0 MiB +40\.0 MiB +1 +map_", text)
    assert "RSS over time" in text and "fragmentation" not in text


def test_the_timeline_spans_the_run_and_keeps_its_peak(trace):
    process, _ = footprint(trace, "fragments")
    timeline, totals = process["timeline"], process["totals"]
    heap, rss, interval = timeline["peak_bytes"], timeline["rss_bytes"], timeline["interval_ns"]
    assert 256 < len(heap) == len(rss) <= 512
    # Both ends are rounded down, to a nanosecond an interval and to a microsecond.
    assert (len(heap) - 1) * interval < (totals["wall_us"] + 1) * 1000
    assert totals["wall_us"] * 1000 <= len(heap) * (interval + 1)
    top = heap.index(totals["peak_bytes"])
    assert heap[:top + 1] == sorted(heap[:top + 1])
    assert heap[top:] == sorted(heap[top:], reverse=True)
    assert 40 * MIB < max(rss) <= totals["peak_rss_bytes"]
    assert rss[-1] >= totals["end_rss_bytes"]


def test_the_combined_peak_counts_what_a_child_inherits_again():
    model = Model()
    model.backing(2, 1000)
    model.fork(lambda child: child.backing(3, 500))
    model.backing(2, 1200)
    assert compare(model)["combined_peak_bytes"] == 1000 + 1000 + 500

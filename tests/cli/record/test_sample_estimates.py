"""The figures of `record --sample` have no bias.

Each is held to six standard deviations of its estimator, worked out from the program's own count.
"""
import collections
import csv
import math

import pytest

from support import heapsake, only, phase, program, record, report

pytestmark = pytest.mark.newest

SAMPLE_BYTES = 64
SIGMAS = 6
BIAS_TO_CATCH = 0.02

Kind = collections.namedtuple("Kind", "size made held")


def sampled(trace, way, allocator=None, sample_bytes=SAMPLE_BYTES):
    """The kinds of block that the program made under each name, and the processes of its report."""
    path = program("sampled.cpp", "-fno-builtin", "-Wno-use-after-free")
    output = record(trace, path, way, options=["--sample", sample_bytes], allocator=allocator)
    kinds = collections.defaultdict(list)
    for name, *numbers in map(str.split, output.stdout.splitlines()):
        kinds[name].append(Kind(*map(int, numbers)))
    document = report(trace, "--top", "0")
    assert document["complete"]
    assert not any(process["warnings"] for process in document["processes"])
    return kinds, document["processes"]


def assert_estimates(estimate, terms, sample_bytes):
    """A term is the size of some blocks, how many there are, and what each adds to the figure."""
    truth = variance = 0
    for size, count, value in terms:
        chance = -math.expm1(-(size + 1) / sample_bytes)
        rounding = (value / chance % 1) * (1 - value / chance % 1)
        truth += count * value
        variance += count * (value ** 2 * (1 - chance) / chance + chance * rounding)
    # Where nearly every block is a sample, the few that are not are far from normally distributed.
    bound = SIGMAS * math.sqrt(variance) + (SIGMAS * max(term[2] for term in terms)
                                            if variance else 0)
    assert bound <= BIAS_TO_CATCH * truth
    assert abs(estimate - truth) <= bound


def assert_unbiased(figures, kinds, sample_bytes=SAMPLE_BYTES):
    held = [(kind.size, kind.held, kind.size) for kind in kinds]
    expected = {"allocations": [(kind.size, kind.made, 1) for kind in kinds],
                "allocated_bytes": [(kind.size, kind.made, kind.size) for kind in kinds],
                "unfreed_bytes": held, **({"retained_bytes": held} if "path" in figures else {})}
    for key, terms in expected.items():
        assert_estimates(figures[key], terms, sample_bytes)


def added(items):
    return {key: sum(item[key] for item in items)
            for key in ("allocations", "allocated_bytes", "unfreed_bytes")}


def sites_under(process, function):
    return added([site for site in process["sites"]
                  if function in [frame["function"] for frame in site["frames"]]])


def test_by_phase_owner_and_site(trace, allocator):
    kinds, (process,) = sampled(trace, "patterns", allocator)
    assert set(kinds) == {"empty", "tiny", "huge", "periodic", "resized", "objects"}
    for name in kinds:
        for figures in phase(process, name), process["owners"][name], sites_under(process, name):
            assert_unbiased(figures, kinds[name])
    assert added(process["sites"]) == added([process["totals"]])


def test_blocks_that_other_threads_free(trace, allocator):
    kinds, (process,) = sampled(trace, "threads", allocator)
    assert_unbiased(process["owners"]["shared"], kinds["shared"])
    assert_unbiased(sites_under(process, "shared"), kinds["shared"])


def test_children_free_the_samples_that_they_inherit(trace, allocator):
    _, (parent, *children) = sampled(trace, "forks", allocator)
    assert len(children) == 12 and parent["owners"]["parent"]["unfreed_bytes"] > 0
    for child in children:
        assert child["estimated"]
        assert child["totals"]["inherited_bytes"] == parent["totals"]["unfreed_bytes"]
        assert child["owners"]["parent"]["unfreed_bytes"] == 0


def test_children_choose_their_samples_independently(trace):
    kinds, (_, *children) = sampled(trace, "forks")
    assert_unbiased(added([child["owners"]["child"] for child in children]), kinds["child"])
    # Rounding differs between processes anyway, so look at which blocks were taken.
    rows = csv.DictReader(heapsake("export", trace, "--format", "csv").stdout.splitlines())
    taken = collections.Counter(row["pid"] for row in rows if row["owner"] == "child")
    assert len(taken) == len(children) and len(set(taken.values())) > len(children) // 3


def test_failed_allocations_do_not_favour_the_next(trace):
    kinds, (process,) = sampled(trace, "failures")
    assert_unbiased(phase(process, "failures"), kinds["failures"])


def test_every_free_is_seen_when_the_table_of_samples_overflows(trace, allocator):
    kinds, processes = sampled(trace, "crowd", allocator, sample_bytes=16)
    assert_unbiased(phase(only(processes), "crowd"), kinds["crowd"], sample_bytes=16)

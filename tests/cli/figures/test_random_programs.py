"""Seeded random programs give exactly the figures of a brute-force model."""
import re

import pytest

from heap_model import without_zeros
from heap_script import Script
from scripted import STEPS, assert_same, follow, runtime_of, site_of
from support import program

pytestmark = pytest.mark.newest

SEEDS = range(8)


def assert_matches(process, image):
    assert process["warnings"] == []
    assert_same(process["totals"], image.totals())
    assert without_zeros(process["owners"]) == image.owners()
    for reported, phase in zip(process["phases"], image.phases, strict=True):
        assert_same(reported, image.phase_figures(phase))
    sites = image.sites()
    assert sorted(map(repr, map(site_of, process["sites"]))) == sorted(map(repr, sites))
    for reported in process["sites"]:
        assert_same(reported, sites[site_of(reported)])


def assert_follows_model(script, allocator, **options):
    processes = follow(script.text, allocator, **options)
    for process, image in zip(processes, script.images, strict=True):
        assert_matches(process, image)


@pytest.mark.parametrize("seed", SEEDS)
def test_figures_match_the_model(allocator, seed):
    assert_follows_model(Script(seed, STEPS, runtime_of(allocator)), allocator)


def test_checkpoints_change_no_figure(allocator):
    script = Script(100, STEPS, runtime_of(allocator), checkpoints=True)
    assert " checkpoint " in script.text
    assert_follows_model(script, allocator, options=["--scan"])


def test_the_monotonic_clock_gives_the_same_order():
    assert_follows_model(Script(101, STEPS, runtime_of("system")), "system",
                         env={"HEAPSAKE_CLOCK": "monotonic"})


def test_the_seeds_take_every_action():
    symbols = program("scripted.cpp", "-fsized-deallocation").read_bytes()
    actions = {name.decode() for name in re.findall(rb"\0do_(\w+)(?=\0)", symbols)}
    taken = {line.split()[1] for seed in SEEDS
             for line in Script(seed, STEPS, runtime_of("system")).lines}
    assert taken == actions - {"checkpoint"}

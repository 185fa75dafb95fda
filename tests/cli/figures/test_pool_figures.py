"""Pieces of pools are blocks whose bytes count once."""
from random import Random

import pytest
from gate import FAIL, check, policy
from hazards import recorded, strays
from pool_model import AREA, ARRAY, PAGE, Model, change_mappings, compare, random_model
from support import only, program, record

pytestmark = pytest.mark.sanitized

BLOCK_REGIONS = [2, 3, 4]
AREA_PAGES = 6


def cut_piece(model, random):
    region = random.choice([AREA, ARRAY, *BLOCK_REGIONS])
    size = random.choice([0, 1, 24, 64, 64, 100, 700])
    if region in BLOCK_REGIONS and region not in model.blocks:
        model.backing(region, random.choice([1000, 5000, 200000]))
    room = {AREA: AREA_PAGES * PAGE, ARRAY: 3 * PAGE}.get(region) or sum(
        model.blocks[key].size for key in [region, *model.pieces(region)])
    offset = random.choice([0, room - max(size, 1), *3 * [random.randrange(room - size)]])
    if region != AREA or model.is_anonymous(offset // PAGE, (offset + size) // PAGE + 1):
        model.piece(region, offset, size)


def step(model, random):
    pieces = [key for key in model.blocks if isinstance(key, tuple)]
    region, luck = random.choice(BLOCK_REGIONS), random.random()
    if luck < 0.15 and pieces:
        model.unpiece(*random.choice(pieces))
    elif luck < 0.25 and model.blocks:
        key = random.choice(list(model.blocks))
        model.retag(*(key if key in pieces else (key, 0)), random.randrange(4))
    elif luck < 0.29 and region in model.blocks:
        model.backing(region, random.choice([0, 1000, 5000, 200000]))
    elif luck < 0.36:
        change_mappings(model, random, AREA_PAGES)
    else:
        cut_piece(model, random)


@pytest.mark.parametrize("seed", range(12))
def test_random_programs_agree_with_the_model(seed):
    compare(random_model(Random(seed), step, 600))


@pytest.mark.quick
def test_a_piece_moves_bytes_from_its_blocks_owner():
    model = Model()
    model.push(0)
    model.backing(2, 1000)
    model.push(1)
    model.piece(2, 0, 100)
    model.piece(2, 100, 200)
    process = only(compare(model)["processes"])
    assert process["totals"]["peak_bytes"] == process["totals"]["unfreed_bytes"] == 1000
    assert [process["owners"][name]["unfreed_bytes"] for name in ("n0", "n1")] == [700, 300]


def test_check_blames_pieces_for_their_allocations(trace):
    model = Model()
    model.push(0)
    model.backing(2, 1000)
    model.piece(2, 0, 100)
    model.piece(2, 100, 200)
    record(trace, program("beyond_malloc/scripted.c"), input="".join(model.script))
    limit = policy({"owners": {"n0": {"max": {"allocated_bytes": 0}}}})
    rule = only(check(FAIL, *limit, trace)["rules"])
    assert [(site["blocks"], site["bytes"]) for site in rule["sites"]] == [(1, 1000), (2, 300)]


@pytest.mark.parametrize("region", [ARRAY, 2], ids=["array", "block"])
def test_an_arena_starts_over_with_other_sizes_and_no_frees(region):
    model = Model()
    model.backing(2, 12000)
    for size in 30, 100, 24, 4000:
        for offset in range(0, 12000, size):
            model.piece(region, offset, size)
    totals = only(compare(model)["processes"])["totals"]
    assert totals["unfreed_blocks"] == 1 + 3
    assert totals["peak_bytes"] == (24000 if region == ARRAY else 12000)


def test_a_child_knows_the_pieces_that_another_thread_cut_during_the_fork():
    _, (parent, *children) = recorded(program("beyond_malloc/racing_forks.c"))
    assert len(children) == 8
    for child in children:
        assert child["totals"]["inherited_bytes"] <= parent["totals"]["peak_bytes"]
        assert child["owners"]["pieces"]["peak_bytes"] > 0
        assert child["owners"]["pieces"]["unfreed_bytes"] == 0
        assert strays(child) == (0, 0)


@pytest.mark.parametrize("case, pieces, warning", [
    ("past_the_end", 0, "runs past the end"), ("absurd", 0, "no memory has such"),
    ("wrong_frees", 2, "not a live piece's"), ("null_and_empty", 1, None)])
def test_a_bad_call_warns_and_changes_nothing(case, pieces, warning):
    _, (process,) = recorded(program("beyond_malloc/pools.c"), case)
    assert [warning in text for text in process["warnings"]] == ([True] if warning else [])
    assert process["totals"]["allocations"] == 1 + pieces
    assert process["totals"]["peak_bytes"] == process["totals"]["unfreed_bytes"] == 1000

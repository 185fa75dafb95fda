"""Each piece of advice on the RSS is followed with no tracer, and the saving is measured."""
import pytest
from resident import MIB, functions, resident_of, shapes
from support import library_of, run

pytestmark = pytest.mark.newest


def native_rss(shape, allocator, **env):
    return int(run(shapes(), shape, env={"LD_PRELOAD": library_of(allocator), **env}).stdout)


def saving(shape, allocator, *advice):
    env = dict(word.split("=", 1) for entry in advice for word in (entry["setting"] or "").split())
    env["FOLLOW"] = " ".join(entry["action"] for entry in advice)
    return native_rss(shape, allocator) - native_rss(shape, allocator, **env)


@pytest.mark.parametrize("shape, actions", [
    ("emptied", ["malloc_trim"]),
    ("pool_in_turns", ["malloc_trim", "fewer_arenas"]),
    ("pool_at_once", ["malloc_trim"]),
    ("pool_of_large_blocks", ["trim_threshold", "fewer_arenas"]),
    ("pool_of_small_blocks", ["trim_threshold_and_malloc_trim", "fewer_arenas"]),
])
def test_on_glibc(trace, shape, actions):
    advice = resident_of(trace, shape)[0]["advice"]
    assert [entry["action"] for entry in advice] == actions
    for entry in advice:
        assert saving(shape, "system", entry) == pytest.approx(entry["bytes"], rel=0.2)


@pytest.mark.parametrize("shape, advice", [
    ("pool_at_once", {"action": "fewer_arenas", "setting": "MALLOC_ARENA_MAX=1"}),
    ("pool_of_large_blocks", {"action": "malloc_trim", "setting": None}),
    ("thinned", {"action": "malloc_trim", "setting": None}),
], ids=str)
def test_what_is_not_advised_does_not_help(shape, advice):
    assert saving(shape, "system", advice) < 20 * MIB


@pytest.mark.parametrize("shape", ["emptied", "pool_at_once"])
def test_a_decay_setting(trace, shape, allocator):
    advice = resident_of(trace, shape, allocator)[0]["advice"]
    assert [entry["action"]
            for entry in advice] == ["malloc_trim" if allocator == "system" else "decay"]
    assert saving(shape, allocator, advice[0]) > 0.7 * advice[0]["bytes"] > 30 * MIB


def test_moving_a_long_lived_site(trace, allocator):
    advice, = resident_of(trace, "interleaved", allocator)[0]["advice"]
    assert (advice["action"], functions(advice)[0]) == ("move_site", "remember")
    # That frees the pages. The next advice, if the allocator keeps them, gives them back.
    resident, _ = resident_of(trace, "interleaved", allocator, {"FOLLOW": "move_site"})
    assert resident["pinned_bytes"] < 2 * MIB
    assert saving("interleaved", allocator, advice,
                  *resident["advice"]) == pytest.approx(advice["bytes"], rel=0.2)


def test_a_site_that_made_its_own_holes_is_not_to_be_moved(trace, allocator):
    assert resident_of(trace, "thinned", allocator)[0]["advice"] == []

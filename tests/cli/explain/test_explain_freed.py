"""What `explain` says of a heap that is filled, and then freed."""
import re

import pytest
from explaining import explained, of_kind
from support import only, program, record

pytestmark = pytest.mark.sanitized


def texts_of(trace, *kinds):
    return [finding["text"] for finding in of_kind(explained(trace), *kinds)]


def record_steps(trace, *steps, options=()):
    record(trace, program("explain/feed.c"), *steps, options=options)


@pytest.mark.parametrize("steps, ending", [
    ([], ", when the heap was fullest"), (["peak"], "; only brief peaks were higher")])
def test_a_holder_says_which_heap_it_is_a_share_of(trace, steps, ending):
    record_steps(trace, "keep", "idle", *steps, "idle")
    assert re.fullmatch(rf"What keep allocates is 100% of the heap's 1.00 MiB at \S+ \S+{ending}",
                        only(texts_of(trace, "holder")))


@pytest.mark.parametrize("steps, is_freed", [(["drop", "checkpoint"], True),
                                             (["checkpoint", "drop"], False)])
@pytest.mark.parametrize("waits", [0, 4], ids=["growth", "holder"])
def test_a_slow_load_that_is_freed_is_said_to_be(trace, waits, steps, is_freed):
    record_steps(trace, "load", *["idle"] * waits, *steps, options=["--scan"])
    texts = texts_of(trace, "growth", "holder")
    # A stall in the load can make its last part a spike, which tells all of it.
    assert texts or (not waits and texts_of(trace, "spike"))
    for text in texts:
        assert text.endswith("was freed before checkpoint here") == is_freed
        assert not (is_freed and "no bound" in text)


def test_what_is_freed_as_the_program_falls_idle_has_a_bound(trace):
    record_steps(trace, "load", "drop", "idle")
    texts = texts_of(trace, "growth", "holder", "spike")
    assert texts and not any("no bound" in text for text in texts)


SITS_ON_FREE_PAGES = "load", "drop", *["idle"] * 4, "unpin"


def notes_on_rss(trace):
    return [note for note in explained(trace)["notes"] if "far above the heap" in note]


def test_a_high_rss_that_no_checkpoint_saw_gets_a_note_whose_option_explains_it(trace):
    record_steps(trace, *SITS_ON_FREE_PAGES, options=["--scan"])
    rss, seconds, option = re.search(r"\((\S+) MiB against 16.0 KiB\) for (\S+) s,.* with (.*)",
                                     only(notes_on_rss(trace))).groups()
    assert 64 <= float(rss) < 80 and float(seconds) >= 1.1
    record_steps(trace, *SITS_ON_FREE_PAGES, options=option.split())
    assert not notes_on_rss(trace)
    fragmentation = only(of_kind(explained(trace), "fragmentation"))
    assert fragmentation["bytes"] == pytest.approx(64 << 20, rel=0.05)


@pytest.mark.parametrize("steps", [["load", "idle", "idle"],
                                   ["load", "unpin", "drop", "idle", "idle"]])
def test_an_rss_that_follows_the_heap_gets_none(trace, steps):
    record_steps(trace, *steps)
    assert not notes_on_rss(trace)

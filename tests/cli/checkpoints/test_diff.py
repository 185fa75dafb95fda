"""`heapsake diff`: which checkpoints it compares, and what it says of them."""
import re

import pytest

from heaps import Heap, ask, assert_has
from support import heapsake, program, record

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]


@pytest.fixture(scope="module")
def growth(tmp_path_factory):
    heap = Heap()
    old, replaced = heap.new(100), heap.new(200)
    heap.root("old", old)
    heap.checkpoint("start")
    heap.free(replaced)
    heap.hold("first_global", 0, heap.new(200))  # It gets the address of the one just freed.
    heap.free(heap.new(5000))
    heap.retag(old, "heir")
    heap.checkpoint("turn")
    heap.link(old, 0, heap.new(30, site="make_leaf"))
    heap.new(7)
    heap.checkpoint("turn")
    heap.hold("mapping", 0, heap.new(1))
    return heap.record(tmp_path_factory.mktemp("diff") / "trace")


@pytest.mark.parametrize("options, names, added, survivors, freed", [
    ([], ("turn", "turn"), 37, 300, 0),
    (["--to", "turn#1"], ("start", "turn"), 200, 100, 200),
    (["--from", "start"], ("start", "turn"), 237, 100, 200),
    (["--to", "exit"], ("turn", "exit"), 1, 337, 0),
    (["--from", "turn#1", "--to", "exit"], ("turn", "exit"), 38, 300, 0),
    (["--from", "turn#2"], ("turn", "exit"), 1, 337, 0),
])
def test_the_choice_of_checkpoints(options, names, added, survivors, freed, growth):
    seen = ask("diff", growth, *options)
    assert (seen["from"], seen["to"]) == names
    assert (seen["added"]["bytes"], seen["survivors"]["bytes"], seen["freed_bytes"]) == (
        added, survivors, freed)


def test_new_blocks_by_holder_and_by_site(growth):
    added = ask("diff", growth, "--from", "start")["added"]
    assert [(share["holder"]["kind"], share["holder"]["name"], share["bytes"])
            for share in added["holders"]] == [
        ("global", "first_global", 200), ("root", "old", 30), ("nothing", None, 7)]
    assert [(site["frames"][0]["function"], site["blocks"], site["bytes"], site["largest_bytes"])
            for site in added["sites"]] == [("make_node", 2, 207, 200), ("make_leaf", 1, 30, 30)]


def test_top_cuts_the_lists_and_not_the_totals(growth):
    added = ask("diff", growth, "--from", "start", "--top", "1")["added"]
    assert_has(added, blocks=3, bytes=237)
    assert [share["bytes"] for share in added["holders"] + added["sites"]] == [200, 207]


def test_the_text(growth):
    text = re.sub(" +", " ", heapsake("diff", growth, "--from", "start").stdout)
    for words in ["From start to turn#2, the heap went from 300 B to 337 B.",
                  "new, and still live 237 B in 3 blocks", "survived 100 B in 1 block",
                  "freed 200 B in 1 block", "200 B 1 block global first_global in builder",
                  "207 B 2 200 B make_node at builder.c:", '100 B 1 block root "old"']:
        assert words in text


@pytest.mark.parametrize("options", [["--from", "absent"], ["--to", "absent"], ["--to", "start"],
                                     ["--from", "exit"], ["--from", "turn#2", "--to", "turn#1"]])
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_there_is_no_verdict_without_two_checkpoints_in_order(options, form, growth):
    refusal = heapsake("diff", growth, *options, *form, status=3)
    assert "has no checkpoint" in refusal.stderr and refusal.stdout == ""


def test_an_earlier_checkpoint_that_failed_still_knew_its_blocks(trace):
    record(trace, program("scan/blind_spots.c"), "no_descriptor_left")
    assert_has(ask("diff", trace), {"from": "now", "to": "exit", "freed_blocks": 0})


def test_wrong_usage(growth, trace):
    assert "--since" in heapsake("diff", growth, "--since", "start", status=2).stderr
    assert str(trace) in heapsake("diff", trace, status=2).stderr

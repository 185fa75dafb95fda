"""Which checkpoint the report's types and holders are of, and what it says of them."""
import json
import re

import pytest

from heaps import Heap
from support import heapsake, only, program, record, report

pytestmark = pytest.mark.sanitized


def lines_under(text, heading):
    """The heading's line, and the rows below it with single spaces."""
    start, *rows = re.search(rf"^{heading}.*?(?=\n\n|\Z)", text, re.M | re.S)[0].splitlines()
    return start, [" ".join(row.split()) for row in rows]


@pytest.fixture(scope="module")
def ticking(tmp_path_factory):
    """The second of three ticks is the fullest checkpoint."""
    heap = Heap()
    owner = heap.new(48, site="make_oak")
    heap.hold("first_global", 0, owner)
    heap.checkpoint("tick")
    heap.link(owner, 8, large := heap.new(1000, site="make_fir"))
    heap.checkpoint("tick")
    heap.free(large)
    heap.checkpoint("tick")
    heap.link(owner, 16, heap.new(72, site="make_elm"))
    heap.checkpoint("settled")
    return heap.record(tmp_path_factory.mktemp("ticking") / "trace")


def test_the_fullest_checkpoint_is_shown_though_it_is_not_the_last_of_its_name(ticking):
    text = heapsake("report", ticking).stdout
    assert [row.split()[0] for row in lines_under(text, "Checkpoints")[1][1:-1]] == [
        "tick#2", "tick#3", "settled", "exit"]
    assert lines_under(text, "Types") == (
        "Types at tick#2: 100% of the bytes and 100% of the blocks have a known type",
        ["bytes blocks retains type", "1000 B 1 1000 B struct fir", "48 B 1 1.02 KiB struct oak"])
    heading, (_, root, *rows) = lines_under(text, "What holds the most")
    assert heading == "What holds the most at tick#2" and "first_global" in root
    assert rows == ["1.02 KiB 2 [·] struct oak", "1000 B 1 .b struct fir"]


@pytest.mark.parametrize("wanted, shown, listed", [
    ("tick", "tick#2", [1, 2, 3]), ("tick#1", "tick#1", [1]), ("settled", "settled", [1])])
def test_a_checkpoint_can_be_chosen(ticking, wanted, shown, listed):
    text = heapsake("report", ticking, "--checkpoint", wanted).stdout
    assert f"What holds the most at {shown}\n" in text and f"Types at {shown}:" in text
    checkpoints = only(report(ticking, "--checkpoint", wanted)["processes"])["checkpoints"]
    assert [(each["name"], each["occurrence"]) for each in checkpoints] == [
        (wanted.partition("#")[0], number) for number in listed]

    page = heapsake("report", ticking, "--checkpoint", wanted, "--html", "-").stdout
    document = json.loads(re.search(r'id="run"[^>]*>(.*?)</script>', page, re.S)[1])
    assert [each["label"] for each in only(document["processes"])["checkpoints"]
            if each["asked"]] == [shown]


@pytest.mark.parametrize("form", [[], ["--json"], ["--html", "page.html"]])
def test_an_unknown_checkpoint_gets_a_suggestion(ticking, form, tmp_path):
    result = heapsake("report", ticking, "--checkpoint", "setled", *form, status=3, cwd=tmp_path)
    assert result.stderr.endswith('did you mean "settled"?\n')
    assert not result.stdout and not list(tmp_path.iterdir())
    heapsake("report", ticking, "--checkpoint", "tick#4", *form, status=3, cwd=tmp_path)


def test_shared_blocks_and_lost_ones_have_headings_of_their_own(trace):
    heap = Heap()
    shared = heap.new(1000, site="make_fir")
    for name in "first_global", "second_global":
        heap.hold(name, 0, shared)
    heap.new(72, site="make_elm")
    heap.checkpoint("now")
    rows = lines_under(heapsake("report", heap.record(trace)).stdout, "What holds the most")[1]
    assert len(rows) == 5
    assert re.fullmatch("1000 B 1 shared by several roots, first .*_global.*", rows[1])
    assert rows[2].endswith("struct fir") and rows[3] == "72 B 1 nothing (lost)"


@pytest.mark.parametrize("has_member", [False, True])
def test_a_named_root_is_repeated_only_to_name_members(trace, has_member):
    heap = Heap()
    heap.root("cache", owner := heap.new(48, site="make_oak"))
    if has_member:
        heap.link(owner, 0, heap.new(1000, site="make_fir"))
    heap.checkpoint("now")
    assert ("What holds the most" in heapsake("report", heap.record(trace)).stdout) == has_member
    assert "What holds the most" in heapsake("report", trace, "--checkpoint", "now").stdout


@pytest.mark.parametrize("flag, note", [
    ("-g0", "builder has no debug info; build it with -g, and record again, "
            "or run `heapsake symbolize` with its debug file"),
    ("-g1", r"the largest site of unknown type is make_node at builder.c:\d+, with 97.7 KiB; "
            "types need -g, and not only -g1")])
def test_it_says_why_nothing_is_typed(trace, flag, note):
    heap = Heap()
    heap.hold("first_global", 0, heap.new(100_000))
    heap.checkpoint("now")
    record(trace, program("scan/builder.c", flag), input="\n".join(heap.script))
    heading, rows = lines_under(heapsake("report", trace).stdout, "Types")
    assert heading.endswith(": no block has a known type")
    assert re.fullmatch(f"Note: {note}.", " ".join(rows))
    assert "-g" in heapsake("why", trace, "--type", "oak", status=3).stderr

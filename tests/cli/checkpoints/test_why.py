"""`heapsake why`: the chains that it prints, what it can be asked, and how it refuses."""
import re
import resource

import pytest

from heaps import Heap, ask, assert_has
from results_files import steps
from support import PROGRAMS, heapsake, only, program, record

pytestmark = pytest.mark.sanitized


def line_of(text):
    lines = (PROGRAMS / "scan" / "builder.c").read_text().splitlines()
    return only(number for number, line in enumerate(lines, 1) if text in line)


def text_of(*arguments):
    """The output with single spaces, whatever the columns' widths."""
    return re.sub(" +", " ", heapsake("why", *arguments).stdout)


def ends(answer):
    return sorted((chain["steps"][-1]["size"], chain["count"]) for chain in answer["chains"])


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """A global leads through a table to a payload, which a root leads to by a longer way."""
    heap = Heap()
    table = heap.new(64, "cache", "load")
    payload = heap.new(500, "payloads", "load/decode", "make_leaf")
    session, context = heap.new(40, "session", "loader"), heap.new(48, "context", "serve")
    heap.hold("second_global", 2, table)
    heap.link(table, 24, payload, 100)
    heap.mark(payload, 8)
    heap.mark(payload, 200)
    heap.root("session", session)
    heap.link(session, 8, context)
    heap.link(context, 16, payload, 50)
    heap.root("idle", heap.new(10))
    heap.checkpoint("step")
    heap.free(table)
    heap.checkpoint("step")
    heap.free(payload)
    heap.checkpoint("step")
    return heap.record(tmp_path_factory.mktemp("why") / "trace")


@pytest.mark.quick
def test_a_chain_in_json(cache):
    answer = ask("why", cache, "--sentinel", "marker", "--checkpoint", "step#1")
    assert_has(answer, checkpoint="step", occurrence=1, blocks=1, bytes=500, shapes=1)
    chain = only(answer["chains"])
    assert_has(chain, count=1, hits=2, shortest=2, longest=2, other_roots=[],
               root={"kind": "global", "name": "second_global", "module": "builder",
                     "type": "void *[4]"})
    table, payload = chain["steps"]
    assert_has(table, size=64, pointer_offset=16, target_offset=0, owner="cache", phase="load")
    assert_has(payload, size=500, pointer_offset=24, target_offset=100, owner="payloads",
               phase="load/decode")
    assert_has(payload["frames"][0], function="make_leaf", line=line_of("return calloc"))


@pytest.mark.quick
def test_a_chain_in_text(cache):
    text = text_of(cache, "--sentinel", "marker", "--checkpoint", "step#1")
    assert [line.strip() for line in text.splitlines() if line] == [
        'At checkpoint step#1, sentinel "marker" is held by 500 B in 1 block.',
        "leads to owner phase allocated by",
        "500 B global second_global in builder, a void *[4]",
        f"500 B └ [2] 64 B cache load make_node at builder.c:{line_of('return malloc(size)')}",
        "500 B └ +24 500 B, entered at +100 payloads load/decode make_leaf at builder.c:"
        f"{line_of('return calloc')}"]


def test_the_default_checkpoint_is_the_last_that_has_the_blocks(cache):
    answer = ask("why", cache, "--sentinel", "marker")
    assert_has(answer, checkpoint="step", occurrence=2)
    assert_has(only(answer["chains"])["root"], kind="root", name="session")
    assert "the last checkpoint at which this is so" in text_of(cache, "--sentinel", "marker")


@pytest.mark.parametrize("small, large, size", [(2000, 6000, "7.81 KiB"), (2000, 5999, None),
                                                (10, 4000, None)])
def test_a_checkpoint_that_has_far_more_is_named(trace, small, large, size):
    record(trace, *steps(f"new:{small}", "checkpoint:it's full", f"new:{large}",
                         "checkpoint:it's full", "free"), options=["--scan"])
    text = text_of(trace, "--site", "take")
    assert text.startswith("At checkpoint exit, ")
    assert re.findall(r"there is (.*): to see that, add --checkpoint (.*)", text) == (
        [(size, "'it'\\''s full#2'")] if size else [])
    assert "to see that" not in text_of(trace, "--site", "take", "--checkpoint", "exit")


def test_an_occurrence_that_has_none_says_so(cache):
    question = [cache, "--sentinel", "marker", "--checkpoint", "step#3"]
    assert_has(ask("why", *question), occurrence=3, blocks=0, chains=[])
    assert 'sentinel "marker" is not held.' in text_of(*question)


@pytest.mark.parametrize("subject", [["--sentinel", "marker"], ["--owner", "payloads"]])
def test_a_root_narrows_the_search(subject, cache):
    question = [cache, *subject, "--checkpoint", "step#1", "--root"]
    chain = only(ask("why", *question, "session")["chains"])
    assert [step["owner"] for step in chain["steps"]] == ["session", "context", "payloads"]
    assert ask("why", *question, "idle")["chains"] == []
    assert 'under root "idle"' in text_of(*question, "idle")


@pytest.mark.parametrize("options, sizes", [
    (["--owner", "cache"], [64]),
    (["--phase", "load"], [64, 500]),
    (["--phase", "load/decode"], [500]),
    (["--site", "make_leaf"], [500]),
    (["--site", "make_node"], [10, 40, 48, 64]),
    (["--site", f"builder.c:{line_of('return calloc')}"], [500]),
    (["--site", "obey", "--owner", "context"], [48]),
    (["--site", "make_node", "--phase", "load"], [64]),
    (["--owner", "cache", "--phase", "serve"], []),
    (["--site", "no_such_function"], []),
])
def test_blocks_are_chosen_by_site_owner_and_phase(options, sizes, cache):
    assert ends(ask("why", cache, *options, "--checkpoint", "step#1")) == [
        (size, 1) for size in sizes]


def test_top_cuts_the_shapes_and_not_the_totals(cache):
    question = [cache, "--site", "obey", "--checkpoint", "step#1", "--top", "2"]
    answer = ask("why", *question)
    assert ends(answer) == [(64, 1), (500, 1)]
    assert_has(answer, shapes=5, blocks=5, bytes=662)
    assert "Not shown: 3 more shapes, to 98 B in 3 blocks." in text_of(*question)


@pytest.mark.parametrize("holder, root, words", [
    ("stack", {"kind": "stack", "name": "builder", "function": "main", "variable": "slots"},
     r"main: slots, a void \*\[4\]\n 100 B └ \[3\] "),
    ("thread_local", {"kind": "thread_local", "variable": "thread_slots"},
     r'thread-local thread_slots of thread "builder" \(\d+\)'),
    ("mapping", {"kind": "mapping"},
     r"memory mapped by map_slots at builder.c:\d+\n 100 B └ \+24 "),
])
def test_each_kind_of_root_is_named(holder, root, words, trace):
    heap = Heap()
    heap.hold(holder, 3, heap.new(100, "subject"))
    heap.checkpoint("now")
    question = [heap.record(trace), "--owner", "subject", "--checkpoint", "now"]
    assert_has(only(ask("why", *question)["chains"])["root"], root)
    assert re.search(words, text_of(*question))


def test_other_roots_of_the_first_block_are_named(trace):
    heap = Heap()
    block = heap.new(100, "subject")
    heap.hold("first_global", 0, block)
    heap.hold("first_global", 1, block)
    heap.root("named", block)
    assert re.search(r'root "named"\n 100 B └ 100 B .*\n also held by global first_global.*\n$',
                     text_of(heap.record(trace), "--owner", "subject"))


def test_a_thousand_chains_of_a_shape_are_one(trace):
    heap = Heap()
    table = heap.new(8000, "table")
    heap.root("table", table)
    for index in range(1000):
        entry, payload = heap.new(16, "entry"), heap.new(100 + index % 2, "payloads")
        heap.link(table, 8 * index, entry)
        heap.link(entry, 8, payload)
        heap.mark(payload, 0)
    chain = only(ask("why", heap.record(trace), "--sentinel", "marker")["chains"])
    assert_has(chain, count=1000, bytes=100_500, hits=1000, shortest=3, longest=3)
    assert re.search(r"└ \+0… 1,000 × 16 B entry .*\n.*└ \+8 98.1 KiB in 1,000 blocks payloads",
                     text_of(trace, "--sentinel", "marker"))


def make_list(heap, owners):
    nodes = [heap.new(40, owner) for owner in owners]
    for node, following in zip(nodes, nodes[1:]):
        heap.link(node, 0, following)
    return nodes


def test_a_long_list_is_folded(trace):
    heap = Heap()
    nodes = make_list(heap, ["list"] * 500)
    heap.root("list", nodes[0])
    for node in nodes[299], nodes[499]:
        heap.mark(node, 8)
    chain = only(ask("why", heap.record(trace), "--sentinel", "marker")["chains"])
    assert_has(chain, count=2, shortest=300, longest=500)
    assert [step["repeats"] for step in chain["steps"]] == [299, 1]
    assert "└ 500 × 40 B, linked, of which 2 match" in text_of(trace, "--sentinel", "marker")


def test_a_long_chain_of_unlike_blocks_keeps_its_ends(trace):
    heap = Heap()
    nodes = make_list(heap, map(str, range(100)))
    heap.root("list", nodes[0])
    steps = only(ask("why", heap.record(trace), "--owner", "99")["chains"])["steps"]
    assert [int(step["owner"]) for step in steps] == [*range(16), *range(84, 100)]
    assert [step["skipped_before"] for step in steps] == [0] * 16 + [68] + [0] * 15
    assert "… 68 more steps" in text_of(trace, "--owner", "99")


@pytest.mark.quick
def test_leaks_start_at_the_head_of_each_lost_structure(trace):
    heap = Heap()
    payload, head = heap.new(300, "payloads", site="make_leaf"), heap.new(24, "head")
    heap.link(head, 8, payload)
    heap.mark(payload, 0)
    heap.checkpoint("early")
    ring = make_list(heap, ["ring"] * 3)
    heap.link(ring[-1], 0, ring[0])

    answer = ask("why", heap.record(trace), "--leaks")
    assert_has(answer["leaks"], direct_blocks=2, direct_bytes=64, indirect_blocks=3,
               indirect_bytes=380)
    assert [(site["frames"][0]["function"], site["direct_bytes"], site["indirect_bytes"],
             site["behind_bytes"]) for site in answer["leaks"]["sites"]] == [
        ("make_node", 64, 80, 380), ("make_leaf", 0, 300, 0)]
    assert [[step["owner"] for step in chain["steps"]] for chain in answer["chains"]] == [
        ["head", "payloads"], ["ring"], ["head"]]
    assert "444 B in 5 blocks leaked: 64 B directly, and 380 B through those" in text_of(
        trace, "--leaks")
    assert "324 B in 2 blocks lost" in text_of(trace, "--leaks", "--checkpoint", "early")
    assert "nothing (lost)" in text_of(trace, "--sentinel", "marker")


def test_no_leak_is_an_answer(cache):
    assert text_of(cache, "--leaks").strip() == "At checkpoint exit, there is no leak."


@pytest.mark.parametrize("options, status, words", [
    ([], 2, "one of"),
    (["--leaks", "--sentinel", "marker"], 2, "one of"),
    (["--leaks", "--owner", "cache"], 2, "one of"),
    (["--leaks", "--root", "session"], 2, "--root"),
    (["--leaks", "--top", "many"], 2, "--top"),
    (["--sentinel", "absent"], 3, 'no sentinel "absent"'),
    (["--owner", "absent"], 3, "the owner absent"),
    (["--phase", "decode"], 3, "the phase decode"),
    (["--owner", "cache", "--root", "absent"], 3, 'no root "absent"'),
    (["--leaks", "--checkpoint", "absent"], 3, 'no checkpoint "absent"'),
    (["--leaks", "--checkpoint", "step#4"], 3, 'no checkpoint "step#4"'),
])
def test_refusals(options, status, words, cache):
    refusal = heapsake("why", cache, *options, status=status)
    assert words in refusal.stderr and refusal.stdout == ""


def test_a_trace_that_is_missing_or_has_no_scan(trace):
    assert str(trace) in heapsake("why", trace, "--leaks", status=2).stderr
    record(trace, "true")
    assert "record with --scan" in heapsake("why", trace, "--leaks", status=3).stderr


def test_a_list_of_a_million_needs_little_stack(trace):
    def limit_stack():
        resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10))

    def ask_with_little_stack(*options):
        return ask("why", trace, *options, preexec_fn=limit_stack)

    record(trace, program("scan/long_list.c"), preexec_fn=limit_stack)
    chain = only(ask_with_little_stack("--sentinel", "marker", "--checkpoint", "held")["chains"])
    assert_has(chain, shortest=1_000_000)
    assert_has(chain["root"], kind="global", name="list")
    assert_has(ask_with_little_stack("--leaks")["leaks"], direct_blocks=1, indirect_blocks=999_999)

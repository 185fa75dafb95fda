"""What types and holders retain, and what `diff` credits to members, against brute-force models."""
import copy
import random
from collections import Counter, defaultdict

import pytest

from heaps import WORD, Heap, ask
from support import checkpoint, heapsake, only, report

pytestmark = pytest.mark.sanitized

SIZES = {"oak": 48, "elm": 72, "fir": 1000, "yew": 104}  # of the structs in builder.c
COMMON = ["oak", "oak", "elm", "fir", None]
GLOBALS = ["first_global", "second_global"]
MEMBERS = "abcd"


def new(heap, name):
    return heap.new(SIZES[name], site=f"make_{name}") if name else heap.new(40)


def type_of(heap, number):
    name = heap.blocks[number].site.removeprefix("make_")
    return f"struct {name}" if name in SIZES else None


def plant(heap, rng, tree, count):
    """Hangs new blocks from unused members of those in `tree`, and adds them to it."""
    for _ in range(count):
        parent, offset = rng.choice([(number, slot * WORD) for number in tree[-12:]
                                     for slot in range(4)
                                     if slot * WORD not in heap.blocks[number].pointers])
        tree.append(new(heap, rng.choice(COMMON)))
        heap.link(parent, offset, tree[-1])
    return tree


def tangled_heap(rng):
    """Globals own a graph with cycles and shared blocks, and some trees are lost."""
    heap, held = Heap(), []
    for name in GLOBALS:
        held += (tree := plant(heap, rng, [new(heap, "oak")], 40))
        heap.hold(name, 0, tree[0])
    for source in rng.sample(held, 12):
        if unused := {0, 8, 16, 24} - set(heap.blocks[source].pointers):
            heap.link(source, min(unused), rng.choice(held))
    for _ in range(3):
        plant(heap, rng, [new(heap, rng.choice(COMMON))], 8)
    return heap, held


def retained_by(heap, number):
    """In these heaps a lost block has one parent at most, so it retains all that it leads to."""
    return set(heap.distances([number])) if number in heap.lost() else heap.dominated_by(number)


@pytest.mark.parametrize("seed", range(4))
def test_types_and_roots_retain_what_they_dominate_whatever_a_stack_points_at(seed, trace):
    rng = random.Random(seed)
    heap, held = tangled_heap(rng)
    owned = copy.deepcopy(heap)
    heap.checkpoint("plain")
    for slot in range(4):
        heap.hold("stack", slot, rng.choice(held), rng.choice([0, 8, 39]))
    heap.checkpoint("iterating")
    process = only(report(heap.record(trace), "--top", "0")["processes"])

    blocks, retained = defaultdict(set), defaultdict(set)
    for number in owned.blocks:
        blocks[type_of(owned, number)].add(number)
        retained[type_of(owned, number)] |= retained_by(owned, number)
    types = sorted(({"type": name, **owned.amount(blocks[name]),
                     "retained_bytes": owned.amount(retained[name])["bytes"]} for name in blocks),
                   key=lambda row: -row["bytes"])
    roots = {name: owned.amount(owned.dominated_by(name))["bytes"] for name in GLOBALS}
    roots[None] = owned.amount(owned.lost())["bytes"]
    for seen in checkpoint(process, "plain"), checkpoint(process, "iterating"):
        assert seen["types"] == types
        tops = [entry for entry in seen["holders"] if entry["depth"] == 0]
        assert sum(entry["retained_bytes"] for entry in tops) == seen["live_bytes"]
        assert {entry["holder"]["name"]: entry["retained_bytes"] for entry in tops
                if not entry["blocks"]} == {name: size for name, size in roots.items() if size}
        assert all(entry["holder"]["kind"] == "global" for entry in tops if entry["blocks"])

    exact = {entry["holder"]["name"]: entry["dominated_bytes"]
             for entry in checkpoint(process, "iterating")["dominators"]
             if not entry["depth"] and not entry["blocks"]}
    assert ([exact.get(name, 0) for name in GLOBALS]
            == [heap.amount(heap.dominated_by(name))["bytes"] for name in GLOBALS])


def test_top_keeps_the_first_types_by_each_figure_and_the_unknown(trace):
    heap = Heap()
    owner, large = new(heap, "oak"), new(heap, "fir")
    heap.hold("first_global", 0, owner)
    for slot, target in enumerate([large, new(heap, "elm"), new(heap, None)]):
        heap.link(owner, slot * WORD, target)
    heap.checkpoint("now")
    seen = checkpoint(only(report(heap.record(trace), "--top", "1")["processes"]), "now")
    assert [(row["type"], row["bytes"], row["retained_bytes"]) for row in seen["types"]] == [
        ("struct fir", 1000, 1000), ("struct oak", 48, 1160), (None, 40, 40)]
    assert (seen["typed_blocks"], seen["typed_bytes"]) == (3, 1120)
    assert "and 1 more type; --top 0 shows all" in heapsake("report", trace, "--top", "1").stdout


def credit(heap, old):
    """For each block of a forest, its credited and its nearest member, by docs/definitions.md."""
    counts = Counter(type_of(heap, number) for number in heap.blocks)
    found = {}

    def visit(number, credited, nearest):
        found[number] = credited, nearest
        owner = type_of(heap, number)
        for offset, (child, _) in heap.blocks[number].pointers.items():
            names_member = owner and owner != type_of(heap, child)
            member = f"{owner}::{MEMBERS[offset // WORD]}" if names_member else nearest
            is_own = (names_member and counts[owner] == 1) or (number in old and child not in old)
            visit(child, member if is_own else credited, member)

    for name in GLOBALS:
        for number in heap.held_by(name):
            visit(number, f"{name}[·]", f"{name}[·]")
    return found


@pytest.mark.parametrize("seed", range(4))
def test_a_difference_by_member_and_by_type(seed, trace):
    rng, heap = random.Random(seed), Heap()
    server, first, second = new(heap, "yew"), new(heap, "elm"), new(heap, "oak")
    heap.hold("first_global", 0, server)
    heap.link(server, WORD, first)
    heap.hold("second_global", 2, second)
    trees = [plant(heap, rng, [top], 25) for top in (first, second)]
    old = set(heap.checkpoint("before").blocks)
    for tree in trees:
        plant(heap, rng, tree, 30)
    heap.checkpoint("after")
    seen, members = ask("diff", heap.record(trace), "--top", "0"), credit(heap, old)

    for key, numbers in ("survivors", old), ("added", set(heap.blocks) - old):
        by_type, by_member, by_both = Counter(), Counter(), Counter()
        for number in numbers:
            size = heap.blocks[number].size
            by_type[type_of(heap, number)] += size
            by_member[members[number][0]] += size
            by_both[members[number]] += size
        assert {row["type"]: row["bytes"] for row in seen[key]["types"]} == by_type
        assert {row["member"]: row["bytes"] for row in seen[key]["members"]} == by_member
        for row in seen[key]["members"]:
            inner = [size for (credited, nearest), size in by_both.most_common()
                     if credited == row["member"] != nearest and size >= row["bytes"] // 10]
            assert [each["bytes"] for each in row["inner"]] == inner[:3]
            assert all(by_both[row["member"], each["member"]] == each["bytes"]
                       for each in row["inner"])


def test_why_takes_a_type_alone_or_with_an_origin(trace):
    heap = Heap()
    for slot, (name, owner) in enumerate([("oak", "cache"), ("oak", "index"), ("elm", "cache")]):
        heap.hold("first_global", slot, heap.new(SIZES[name], owner, site=f"make_{name}"))
    heap.checkpoint("now")
    heap.record(trace)
    for options, size in [("--type oak", 96), ("--type oak --owner cache", 48),
                          ("--type elm --site make_elm", 72), ("--type elm --owner index", 0)]:
        assert ask("why", trace, *options.split())["bytes"] == size
    assert ask("why", trace, "--type", "struct oak")["bytes"] == 96
    assert heapsake("why", trace, "--type", "oka", status=3).stderr.endswith('mean "oak"?\n')
    assert "one of" in heapsake("why", trace, "--type", "oak", "--leaks", status=2).stderr


def test_a_leak_site_has_a_type_if_all_its_blocks_do(trace):
    heap = Heap()
    heap.link(new(heap, "elm"), 0, new(heap, None))
    heap.checkpoint("now")
    sites = only(report(heap.record(trace))["processes"])["leaks"]["sites"]
    assert [site["type"] for site in sites] == ["struct elm", None]
    assert heapsake("report", trace).stdout.count("type: struct elm\n") == 1

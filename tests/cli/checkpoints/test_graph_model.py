"""Seeded random heaps give the figures that a brute-force model of their graphs does."""
import os
import random
from collections import Counter, defaultdict
from types import SimpleNamespace

import pytest

from heaps import MARKER, WORD, Cost, Heap, ask, assert_has
from support import checkpoint, only, report

pytestmark = [pytest.mark.newest, pytest.mark.sanitized]

HOLDERS = ["first_global", "second_global", "thread_local", "mapping"]
SEEDS = range(int(os.environ.get("HEAPSAKE_TEST_SEEDS", "8")))
PHASES = ["all", "all/load", "all/serve", "all/serve/retry"]
# The list of dominators has this many levels, and no entry under a tenth of its topmost ancestor.
DOMINATOR_LEVELS, DOMINATOR_SHARE = 5, 10


def grow(heap, rng, count, own_owners):
    """A block has four words for pointers, then room for markers."""
    fresh = []
    for _ in range(count):
        size = rng.choice([rng.randrange(32, 200)] * 12 + [rng.randrange(200, 5000), 150_000])
        owner = f"block{heap.made}" if own_owners else rng.choice(["(none)", "cache", "index"])
        fresh.append(heap.new(size, owner, rng.choice(PHASES),
                              rng.choice(["make_node", "make_leaf"])))
        places = range(4 * WORD + rng.randrange(WORD), size - len(MARKER), len(MARKER))
        for offset in rng.sample(places, min(len(places), rng.choice([0, 0, 1, 3]))):
            heap.mark(fresh[-1], offset)

    def anywhere_in(number):
        size = heap.blocks[number].size
        return number, rng.choice([0, 0, size - 1, rng.randrange(size)])

    everything = list(heap.blocks)
    for index, number in enumerate(fresh):
        near = fresh[max(index - 5, 0):index + 1]
        if rng.random() < 0.85:
            heap.link(rng.choice(near), rng.randrange(4) * WORD, *anywhere_in(number))
        if rng.random() < 0.25:
            heap.link(number, rng.randrange(4) * WORD, *anywhere_in(rng.choice(near)))
    for _ in range(rng.choice([2, count // 8, count // 2])):
        heap.link(rng.choice(everything), rng.randrange(4) * WORD,
                  *anywhere_in(rng.choice(everything)))
    for holder in HOLDERS:
        heap.hold(holder, rng.randrange(4), *anywhere_in(rng.choice(everything)))
    for name in rng.sample(["alpha", "beta", "gamma", "delta"], 3):
        heap.root(name, *anywhere_in(rng.choice(everything)))


@pytest.fixture(scope="session", params=range(6))
def run(request, allocator, tmp_path_factory):
    """With an odd seed each block has an owner of its own, by which a report names it."""
    rng, heap, own_owners = random.Random(request.param), Heap(), request.param % 2 == 1
    heap.checkpoint("empty")
    grow(heap, rng, 90, own_owners)
    heap.root("twin", next(iter(heap.roots.values())))
    first = heap.checkpoint("first")
    for number in {heap.roots["twin"], *rng.sample(list(heap.blocks), 20)}:
        heap.free(number)
    for number in rng.sample(list(heap.blocks), 8):
        heap.retag(number, f"heir{number}" if own_owners else "heir")
    grow(heap, rng, 60, own_owners)
    second = heap.checkpoint("second")
    for number in heap.lost():
        heap.locate(number)

    trace = heap.record(tmp_path_factory.mktemp("graph") / "trace", allocator)
    process = only(report(trace, "--top", "0")["processes"])
    return SimpleNamespace(
        trace=trace, own_owners=own_owners, first=first, second=second, addresses=heap.addresses,
        empty=checkpoint(process, "empty"),  # An allocator's libraries have blocks of their own.
        views=[(first, checkpoint(process, "first")), (second, checkpoint(process, "second")),
               (second, checkpoint(process, "exit"))])


def test_live_and_unreachable_blocks(run):
    for heap, seen in run.views:
        assert heap.lost() and heap.reachable()
        live = heap.amount(heap.blocks, "live_")
        assert {key: seen[key] - run.empty[key] for key in live} == live
        assert_has(seen, heap.amount(heap.lost(), "unreachable_"), doubtful=False)


def test_what_each_root_reaches_and_dominates_by_owner_and_phase(run):
    for heap, seen in run.views:
        def share(reached, dominated):
            return heap.amount(reached, "reachable_") | heap.amount(dominated, "exclusive_")

        def split(reached, dominated, key):
            groups = defaultdict(set)
            for number in reached:
                groups[getattr(heap.blocks[number], key)].add(number)
            return {name: share(group, group & dominated) for name, group in groups.items()}

        expected = {}
        for name, number in heap.roots.items():
            sets = (set(heap.distances(heap.held_by(name))),
                    set() if number is None else heap.dominated_by(number))
            expected[name] = share(*sets) | {"owners": split(*sets, "owner"),
                                             "phases": split(*sets, "phase")}
        assert seen["roots"] == expected


def test_hits_in_all_blocks_in_lost_ones_and_under_each_root(run):
    for heap, seen in run.views:
        def hits(numbers):
            return sum(heap.blocks[number].hits for number in numbers)

        marked = [number for number, block in heap.blocks.items() if block.hits]
        assert_has(seen["sentinels"]["marker"], live=hits(marked), stack=0, static=0, mapping=0,
                   live_bytes=heap.amount(marked)["bytes"], unreachable=hits(heap.lost()),
                   roots={name: hits(heap.distances(heap.held_by(name))) for name in heap.roots})


def name_of(entry):
    """A dominator's block by its owner, or its root as the model names it."""
    holder = entry["holder"]
    if entry["blocks"]:
        return entry["owner"]
    return holder["name"] if holder["kind"] in ("root", "global") else holder["kind"]


def test_dominators(run):
    for heap, seen in run.views:
        below = {node: heap.dominated_by(node)
                 for node in [*heap.reachable(), *heap.roots, *heap.holders]}
        size = {node: heap.amount(blocks)["bytes"] for node, blocks in below.items()}
        above = {node: [other for other in below if other != node and node in below[other]]
                 for node in below}
        foreign = {name_of(entry) for entry in run.empty["dominators"]}
        tops = [entry for entry in seen["dominators"] if entry["depth"] == 0]
        assert (sum(entry["dominated_bytes"] for entry in tops)
                == heap.amount(heap.reachable())["bytes"] + run.empty["live_bytes"])
        assert tops == sorted(tops, key=lambda entry: -entry["dominated_bytes"])

        expected = {}
        for node in below:
            least = max(size[other] for other in [node, *above[node]]) // DOMINATOR_SHARE
            if size[node] >= max(least, 1) and len(above[node]) < DOMINATOR_LEVELS:
                if isinstance(node, str) or run.own_owners:
                    expected[heap.blocks[node].owner if node in heap.blocks else node] = (
                        len(above[node]), len(below[node]), size[node])
        assert expected == {
            name_of(entry): (entry["depth"], entry["dominated_blocks"], entry["dominated_bytes"])
            for entry in seen["dominators"]
            if name_of(entry) not in foreign and (run.own_owners or not entry["blocks"])}


def test_a_leak_is_direct_if_it_heads_a_structure_or_stands_for_a_cycle(run):
    heap, answer = run.second, ask("why", run.trace, "--leaks", "--top", "0")
    heads, leaks = heap.lost_heads(), answer["leaks"]
    assert_has(leaks, heap.amount(heap.lost()), direct_blocks=len(heads),
               indirect_blocks=len(heap.lost()) - len(heads))
    direct = {min(group, key=run.addresses.__getitem__) for group in heads}
    assert_has(leaks, heap.amount(direct, "direct_"))
    by_site = Counter()
    for number in heap.lost():
        by_site[heap.blocks[number].site] += heap.blocks[number].size
    assert by_site == {site["frames"][0]["function"]: site["direct_bytes"] + site["indirect_bytes"]
                       for site in leaks["sites"]}
    assert sum(site["behind_bytes"] for site in leaks["sites"]) == leaks["indirect_bytes"]
    if run.own_owners:
        owners = {chain["steps"][0]["owner"] for chain in answer["chains"]}
        firsts = {number for number, block in heap.blocks.items() if block.owner in owners}
        assert [len(group & firsts) for group in heads] == [1] * len(firsts)


def assert_is_a_path(heap, chain):
    root = name_of({"holder": chain["root"], "blocks": 0})
    by_owner = {block.owner: number for number, block in heap.blocks.items()}
    numbers = [by_owner[step["owner"]] for step in chain["steps"]]
    assert numbers[0] in heap.held_by(root)
    for source, target, step in zip(numbers, numbers[1:], chain["steps"][1:]):
        if not step["skipped_before"]:
            assert (heap.blocks[source].pointers[step["pointer_offset"]]
                    == (target, step["target_offset"]))


@pytest.mark.parametrize("root", [None, "alpha"])
def test_chains_are_the_shortest_of_the_best(run, root):
    heap = run.second
    answer = ask("why", run.trace, "--phase", "all", "--checkpoint", "second", "--top", "0",
                 *(["--root", root] if root else []))
    lengths = defaultdict(list)
    for number, (*_, length) in heap.best_chains(root).items():
        block = heap.blocks[number]
        lengths[block.owner, block.phase, block.site].append(length)

    chains = defaultdict(list)
    for chain in answer["chains"]:
        end = chain["steps"][-1]
        assert chain["shortest"] == sum(step["repeats"] + step["skipped_before"]
                                        for step in chain["steps"])
        if chain["root"]["kind"] != "nothing":
            chains[end["owner"], end["phase"], end["frames"][0]["function"]].append(chain)
            if run.own_owners:
                assert_is_a_path(heap, chain)
    assert ({kind: (len(each), min(each), max(each)) for kind, each in lengths.items()}
            == {kind: (sum(chain["count"] for chain in each),
                       min(chain["shortest"] for chain in each),
                       max(chain["longest"] for chain in each)) for kind, each in chains.items()})


@pytest.mark.parametrize("seed", SEEDS)
def test_each_block_gets_the_chain_that_tells_the_most(seed, trace):
    rng, heap = random.Random(seed), Heap()
    blocks = [heap.new(64, f"block{number}", "all") for number in range(40)]

    def anywhere():
        return rng.choice(blocks), rng.choice([0, 0, 24])

    for _ in range(rng.choice([30, 50, 80])):
        heap.link(rng.choice(blocks), rng.randrange(8) * WORD, *anywhere())
    for holder in [*HOLDERS, "stack", "stack"]:
        heap.hold(holder, rng.randrange(4), *anywhere())
    heap.root("alpha", *anywhere())
    heap.checkpoint("now")

    costs = {}
    for chain in ask("why", heap.record(trace), "--phase", "all", "--checkpoint", "now",
                     "--top", "0")["chains"]:
        if chain["root"]["kind"] == "nothing":
            continue
        assert_is_a_path(heap, chain)
        first, *others = chain["steps"]
        cost = (Cost(length=1) if chain["root"]["kind"] == "root"
                else Cost().after(first["target_offset"], chain["root"]["kind"]))
        for step in others:
            cost = cost.after(step["target_offset"])
        costs[int(chain["steps"][-1]["owner"].removeprefix("block"))] = cost
    assert costs == heap.best_chains()


def lose_structures(rng):
    """Copies of a few small structures, each allocated in another order. Some point to others."""
    heap, sizes = Heap(), {"make_oak": 48, "make_elm": 72, "make_node": 40}

    def link(source, offset, target, interior=0):
        """The graph takes pointers in a row into one block for one, as a vector's are."""
        if target not in dict(heap.blocks[source].pointers.values()):
            heap.link(source, offset, target, interior)

    for _ in range(6):
        sites = rng.choices(list(sizes), k=rng.randint(1, 5))
        places = range(len(sites))
        links = [(rng.choice(places), rng.randrange(3) * WORD, rng.choice(places),
                  rng.choice([0, 0, 8])) for _ in range(2 * len(sites))]
        for _ in range(rng.randint(1, 4)):
            numbers = {place: heap.new(sizes[sites[place]], site=sites[place])
                       for place in rng.sample(places, len(places))}
            for source, offset, target, interior in links:
                link(numbers[source], offset, numbers[target], interior)
    for _ in range(8):
        link(rng.randrange(heap.made), 3 * WORD, rng.randrange(heap.made))
    heap.hold("first_global", 0, rng.randrange(heap.made))
    return heap


def edges_within(heap, cycle):
    """Each by the sites at its ends, and by its member if its block has a type."""
    blocks = heap.blocks
    return frozenset(
        (blocks[number].site,
         None if blocks[number].site == "make_node" else "abcd"[offset // WORD],
         blocks[target].site)
        for number in cycle for offset, (target, interior) in blocks[number].pointers.items()
        if target in cycle and not (target == number and interior))


@pytest.mark.parametrize("seed", SEEDS)
def test_cycles_are_grouped_by_their_edges(seed, trace):
    heap = lose_structures(random.Random(seed))
    shapes = defaultdict(list)
    for cycle in heap.lost_cycles():
        shapes[edges_within(heap, cycle)].append(cycle)
    expected = defaultdict(list)
    for edges, cycles in shapes.items():
        types = {site.replace("make_", "struct ") for site, *_ in edges} - {"struct node"}
        amount = heap.amount(set().union(*cycles))
        expected[len(cycles), amount["blocks"], amount["bytes"], *sorted(types)].append(edges)

    answer = ask("why", heap.record(trace), "--leaks", "--top", "0")
    seen = answer["leaks"]["cycles"]
    keys = [(cycle["count"], cycle["blocks"], cycle["bytes"], *sorted(cycle["types"]))
            for cycle in seen]
    assert Counter(keys) == {key: len(each) for key, each in expected.items()}
    for key, cycle in zip(keys, seen):
        steps = cycle["steps"]
        sites = [step["frames"][0]["function"] for step in steps]
        members = [pointer["member"] for pointer in [*steps[1:], cycle["closing_edge"]]]
        loop = set(zip(sites, members, sites[1:] + sites))
        assert any(loop <= edges for edges in expected[key])
        assert cycle["closing_edge"]["loop_blocks"] == sum(step["repeats"] for step in steps)

    # A block that a cycle leads to is behind it, unless its chain takes another way.
    in_cycles = set().union(*heap.lost_cycles())
    heads = set().union(*heap.lost_heads())
    others = heap.lost() - in_cycles
    around = set(heap.distances(heads - in_cycles, without=in_cycles))
    assert (len(others - around) <= sum(cycle["behind_blocks"] for cycle in seen)
            <= len(others & set(heap.distances(in_cycles))))
    assert sum(chain["count"] for chain in answer["chains"]) == len(heap.lost())


def test_difference(run):
    first, second = run.first, run.second
    before, after = set(first.blocks), set(second.blocks)
    seen = ask("diff", run.trace, "--from", "first", "--to", "second", "--top", "0")
    assert_has(seen, first.amount(before - after, "freed_"))
    assert_has(seen["added"], second.amount(after - before),
               largest_bytes=max(second.blocks[number].size for number in after - before))
    assert (seen["survivors"]["bytes"] - run.empty["live_bytes"]
            == second.amount(after & before)["bytes"])
    for key, numbers in [("added", after - before), ("survivors", after & before)]:
        sites = {site["frames"][0]["function"]: site for site in seen[key]["sites"]}
        for name in ["make_node", "make_leaf"]:
            assert_has(sites[name], second.amount(
                [number for number in numbers if second.blocks[number].site == name]))
        assert sum(share["bytes"] for share in seen[key]["holders"]) == seen[key]["bytes"]
        assert second.amount(numbers & second.lost())["bytes"] == sum(
            share["bytes"] for share in seen[key]["holders"]
            if share["holder"]["kind"] == "nothing")

"""Heaps made to order by programs/scan/builder.c, and a slow, plain model of their graphs."""
import copy
import heapq
import json
from dataclasses import dataclass, field
from typing import NamedTuple

from support import heapsake, only, program, record

MARKER = "a-marker-of-24-bytes-all"
WORD = 8


@dataclass
class Block:
    size: int
    owner: str
    phase: str | None
    site: str
    pointers: dict = field(default_factory=dict)  # by offset: (block, offset into it)
    hits: int = 0


class Cost(NamedTuple):
    """What speaks against a chain, with the weightiest first."""
    starts_inside: bool = False  # at a local variable that points into a block's middle
    has_interior: bool = False
    root_rank: int = 0
    more_interiors: int = 0
    length: int = 0

    def after(self, interior, holder=None):
        """With one more pointer, which is a holder's if one is named."""
        return Cost(self.starts_inside or (holder == "stack" and interior > 0),
                    self.has_interior or interior > 0,
                    {"stack": 1, "thread_local": 1, "mapping": 2}.get(holder, self.root_rank),
                    self.more_interiors + (self.has_interior and interior > 0), self.length + 1)


class Heap:
    """Each change is made to the model, and added to the script that makes it for real."""

    def __init__(self):
        self.script = []
        self.blocks = {}
        self.holders = {}  # by name: pointers, as in a block
        self.roots = {}    # by name: a block, or None once the name has lapsed
        self.addresses = {}  # by block: of those that were located, once the heap is recorded
        self.made = 0

    def say(self, verb, name="-", *numbers):
        self.script.append(" ".join(map(str, [verb, name, *numbers, 0, 0, 0, 0][:6])))

    def new(self, size, owner="(none)", phase=None, site="make_node"):
        number, self.made = self.made, self.made + 1
        scopes = [("begin", "end", part) for part in (phase.split("/") if phase else [])]
        scopes += [("push", "pop", owner)] if owner != "(none)" else []
        for enter, _, name in scopes:
            self.say(enter, name)
        self.say("new", site, number, size)
        for _, leave, _ in scopes:
            self.say(leave)
        self.blocks[number] = Block(size, owner, phase, site)
        return number

    def link(self, source, offset, target, interior=0):
        self.say("link", "-", source, offset, target, interior)
        self.blocks[source].pointers[offset] = (target, interior)

    def hold(self, holder, slot, target, interior=0):
        self.say("hold", holder, target, slot, interior)
        self.holders.setdefault(holder, {})[slot * WORD] = (target, interior)

    def root(self, name, target, interior=0):
        self.say("root", name, -1 if target is None else target, interior)
        self.roots[name] = target

    def mark(self, number, offset):
        self.say("mark", "-", number, offset)
        self.blocks[number].hits += 1

    def retag(self, number, owner):
        self.say("retag", owner, number)
        self.blocks[number].owner = owner

    def free(self, number):
        """Frees a block, and clears the pointers to it, which a later block could inherit."""
        for source, block in self.blocks.items():
            for offset in [at for at, (target, _) in block.pointers.items() if target == number]:
                self.say("link", "-", source, offset, -1)
                del block.pointers[offset]
        for holder, pointers in self.holders.items():
            for offset in [at for at, (target, _) in pointers.items() if target == number]:
                self.say("hold", holder, -1, offset // WORD)
                del pointers[offset]
        self.roots = {name: None if to == number else to for name, to in self.roots.items()}
        self.say("free", "-", number)
        del self.blocks[number]

    def locate(self, number):
        self.say("locate", "-", number)

    def checkpoint(self, name):
        """Returns the heap as it is now."""
        self.say("checkpoint", name)
        return copy.deepcopy(self)

    def record(self, trace, allocator=None):
        run = record(trace, program("scan/builder.c"), input="\n".join(self.script),
                     allocator=allocator)
        for number, hidden in map(str.split, run.stdout.splitlines()):
            self.addresses[int(number)] = ~int(hidden) % 2**64
        return trace

    def held_by(self, name):
        if name in self.roots:
            return {self.roots[name]} - {None}
        return {target for target, _ in self.holders[name].values()}

    def held(self, without=None):
        """The blocks that a root of any kind points at."""
        return {number for name in [*self.roots, *self.holders] if name != without
                for number in self.held_by(name)}

    def distances(self, starts, without=()):
        """How many blocks the shortest chain from one of `starts` has, for each that it reaches."""
        found, length, level = {}, 1, set(starts) - set(without)
        while level:
            found.update(dict.fromkeys(level, length))
            level = {target for number in level
                     for target, _ in self.blocks[number].pointers.values()}
            level -= {*without, *found}
            length += 1
        return found

    def best_chains(self, root=None):
        """For each block that is reached, the cost of its best chain."""
        def follow(cost, pointers, holder=None):
            for target, interior in pointers:
                heapq.heappush(waiting, (cost.after(interior, holder), target))

        found, waiting = {}, []
        for name in [root] if root else self.roots:
            follow(Cost(), [(number, 0) for number in self.held_by(name)])
        for name, pointers in ({} if root else self.holders).items():
            follow(Cost(), pointers.values(), name)
        while waiting:
            cost, number = heapq.heappop(waiting)
            if found.setdefault(number, cost) is cost:
                follow(cost, self.blocks[number].pointers.values())
        return found

    def reachable(self):
        return set(self.distances(self.held()))

    def lost(self):
        return set(self.blocks) - self.reachable()

    def dominated_by(self, node):
        """What is lost if a block, or a root of any kind, is taken away."""
        return self.reachable() - set(self.distances(self.held(node), [node]))

    def lost_cycles(self):
        """The largest sets of lost blocks that all lead to each other. One block is a cycle if it
        points at its own start."""
        reach = {number: set(self.distances([number])) for number in self.lost()}
        groups = {frozenset(other for other in reach[number] if number in reach.get(other, ()))
                  for number in reach}
        return [group for group in groups if len(group) > 1
                or (min(group), 0) in self.blocks[min(group)].pointers.values()]

    def lost_heads(self):
        """The lost cycles, and single blocks, that nothing else points to."""
        reach = {number: set(self.distances([number])) for number in self.lost()}
        sources = {number: frozenset(other for other in reach if number in reach[other])
                   for number in reach}
        return {group for number, group in sources.items() if group <= reach[number]}

    def amount(self, numbers, prefix=""):
        return {f"{prefix}blocks": len(numbers),
                f"{prefix}bytes": sum(self.blocks[number].size for number in numbers)}


def ask(command, trace, *options, **run_options):
    """What `why` or `diff` says of the one process that it has an answer for."""
    output = heapsake(command, trace, "--json", *options, **run_options).stdout
    return only(json.loads(output)["processes"])


def assert_has(actual, expected=(), **more):
    expected = {**dict(expected), **more}
    found = {key: actual[key] for key in expected}
    assert found == expected, f"found {found}, expected {expected}"

"""A random script for lifetimes.c, and by brute force what any filter lets through of it."""
import collections
import dataclasses
import math
from random import Random

OWNERS = ["red", "green", "blue"]
STACKS = {"a": ("wrapper", "site_a"), "b": ("site_b",), "c": ("wrapper", "site_a", "site_c")}
FIGURES = ["allocations", "allocated_bytes", "bytes_at_peak", "unfreed_bytes"]
# A checkpoint's dominators group the blocks that share an owner, a phase and this many frames.
GROUP_FRAMES = 4


@dataclasses.dataclass
class Block:
    """Times are numbers of lines of the script."""
    size: int
    stack: tuple
    phase: str
    helper: bool
    born: int
    owners: dict
    freed: float = math.inf
    temporary: bool = False

    def is_live(self, time):
        return self.born <= time < self.freed

    def owner(self, time):
        return self.owners[max(since for since in self.owners if since <= time)]


class Model:
    def __init__(self, seed, steps=400):
        self.random = Random(seed)
        self.lines, self.blocks, self.rests, self.path, self.live = [], [], [], [], {}
        self.newest, self.checkpoints = {}, []
        for _ in range(steps):
            self.step()
        self.rest(long=True)
        for slot in list(self.live)[::2]:
            self.free(slot)
        self.end = len(self.lines)
        totals = [sum(block.size for block in self.blocks if block.is_live(time))
                  for time in range(self.end)]
        self.peak = totals.index(max(totals))

    def say(self, operation, slot=0, number=0, name="-"):
        self.lines.append(f"{operation} {slot} {number} {name}\n")
        return len(self.lines) - 1

    def rest(self, long=False):
        self.rests.append(self.say("rest", number=int(long)))

    def free(self, slot):
        block = self.live.pop(slot)
        block.freed = self.say("free", slot)
        block.temporary = self.newest[block.helper] is block

    def step(self):
        random = self.random
        slot, owner, luck = random.randrange(40), random.choice(OWNERS), random.random()
        if luck < 0.04:
            self.rest()
        elif luck < 0.05:
            self.checkpoints.append(self.say("checkpoint", name="look"))
        elif luck < 0.09 and len(self.path) < 2:
            self.path.append(random.choice(["load", "loader"]))
            self.say("begin", name=self.path[-1])
        elif luck < 0.13 and self.path:
            self.path.pop()
            self.say("end")
        elif slot in self.live and luck < 0.35:
            self.live[slot].owners[self.say("retag", slot, name=owner)] = owner
        elif slot in self.live:
            self.free(slot)
        else:
            site, helper = random.choice("abc"), random.random() < 0.3
            size = random.randrange(1 << random.randrange(16))
            time = self.say(f"+{site}{'!' * helper}", slot, size, owner)
            self.blocks.append(Block(size, STACKS[site], "/".join(self.path) or "(none)", helper,
                                     time, {time: owner}))
            self.live[slot] = self.newest[helper] = self.blocks[-1]

    def terms(self, rest_ns, long_rest_ns):
        """A random filter of each kind: its option, its value, and a predicate on blocks."""
        random = self.random
        (early, first), (late, second) = sorted(random.sample(list(zip(self.rests, rest_ns)), 2))
        span, long_rest = f"{first}ns..{second}ns", self.rests[-1]
        low, high = sorted(block.size for block in random.sample(self.blocks, 2))
        phase = random.choice(self.blocks).phase
        return [
            random.choice([("allocated", span, lambda b: early < b.born < late),
                           ("allocated", f"..{second}ns", lambda b: b.born < late)]),
            random.choice([("freed", span, lambda b: early < b.freed < late),
                           ("freed", f"{first}ns..", lambda b: early < b.freed < math.inf)]),
            random.choice([("live", f"{first}ns", lambda b: b.is_live(early)),
                           ("live", span, lambda b: b.is_live(early) and b.is_live(late)),
                           ("live", "peak", lambda b: b.is_live(self.peak)),
                           ("live", "END", lambda b: b.is_live(self.end))]),
            ("size", f"{low}..{high}", lambda b: low <= b.size <= high),
            random.choice([("lifetime", f"{long_rest_ns}ns..", lambda b: b.is_live(long_rest)),
                           ("lifetime", f"..{long_rest_ns}ns",
                            lambda b: not b.is_live(long_rest))]),
            ("in-phase", phase, lambda b: f"{b.phase}/".startswith(f"{phase}/")),
            ("owner", random.choice(OWNERS), lambda b: True),
            ("thread", "helper", lambda b: b.helper),
            ("under", "^site_a$", lambda b: "site_a" in b.stack),
            ("not-under", "te_c", lambda b: "site_c" not in b.stack),
            ("hide", "^wrapper", lambda b: True),
        ]


class Selection:
    def __init__(self, model, terms):
        texts = {key: text for key, text, _ in terms}
        self.model, self.owner, self.hides = model, texts.get("owner"), "hide" in texts
        self.blocks = [block for block in model.blocks if all(asks(block) for *_, asks in terms)]

    def counts(self, block, time):
        return self.owner in (None, block.owner(time))

    def live_bytes(self, time):
        return sum(block.size for block in self.blocks
                   if block.is_live(time) and self.counts(block, time))

    def stack(self, block):
        return tuple(name for name in block.stack if not (self.hides and name == "wrapper"))

    def largest_groups(self, time):
        """The groups of live blocks that have a tenth of the bytes, as a checkpoint lists them.

        Each is its owner, phase, innermost functions, blocks and bytes.
        """
        sizes = collections.defaultdict(list)
        for block in self.blocks:
            if block.is_live(time):
                stack = *self.stack(block), "allocate", "helper" if block.helper else "main"
                sizes[block.owner(time), block.phase, stack[:GROUP_FRAMES]].append(block.size)
        least = max(self.live_bytes(time) // 10, 1)
        return sorted((*key, len(each), sum(each)) for key, each in sizes.items()
                      if sum(each) >= least)

    def figures(self, group):
        """The figures of each group, keyed by `group(block, time)`. Empty groups are left out."""
        sums = collections.defaultdict(lambda: dict.fromkeys(FIGURES, 0))
        for block in self.blocks:
            if self.counts(block, block.born):
                sums[group(block, block.born)]["allocations"] += 1
                sums[group(block, block.born)]["allocated_bytes"] += block.size
            for figure, time in [("bytes_at_peak", self.model.peak),
                                 ("unfreed_bytes", self.model.end)]:
                if block.size and block.is_live(time) and self.counts(block, time):
                    sums[group(block, time)][figure] += block.size
        return dict(sums)

"""What a report should say of pools and mappings, worked out naively beside the script that
tests/programs/beyond_malloc/scripted.c runs. Every figure is summed afresh after every step."""
import collections
import copy
import dataclasses

from hazards import functions
from support import program, traced

PAGE = 4096
BREAK_UNIT = 100
AREA, ARRAY = 0, 1  # the regions that are no blocks
NONE = "(none)"


@dataclasses.dataclass
class Item:
    """A block, a piece, or a unit of a mapping."""
    size: int
    owner: str
    site: str
    phases: tuple  # the numbers of the phases that were open when it was made


def total(items, **wanted):
    return sum(item.size for item in items
               if all(getattr(item, key) == value for key, value in wanted.items()))


def born_in(items, number):
    return sum(item.size for item in items if number in item.phases)


class Model:
    """One process. A block's key is its region, a piece's (region, offset), and a mapped unit's
    its page or ("break", n)."""

    def __init__(self):
        self.script, self.children = [], []
        self.blocks, self.units, self.file_pages = {}, {}, set()
        self.owner_stack, self.open_names = [], []
        self.break_units = 0
        self.start_counting()

    def start_counting(self):
        self.totals = collections.Counter()
        self.owners, self.sites, self.mapping_sites = (
            collections.defaultdict(collections.Counter) for _ in range(3))
        self.phases, self.open, self.newest = [], [], None

    def say(self, word, a=0, b=0, c=0):
        self.script.append(f"{word} {a} {b} {c}\n")

    def observe(self):
        blocks, units = self.blocks.values(), self.units.values()

        def reach(figures, key, value):
            figures[key] = max(figures[key], value)

        for figures in self.totals, *(self.phases[number][1] for number in self.open):
            reach(figures, "peak_bytes", total(blocks))
            reach(figures, "peak_mapped_bytes", total(units))
        reach(self.totals, "peak_file_mapped_bytes", PAGE * len(self.file_pages))
        for owner in {item.owner for item in (*blocks, *units)}:
            reach(self.owners[owner], "peak_bytes", total(blocks, owner=owner))
            reach(self.owners[owner], "peak_mapped_bytes", total(units, owner=owner))
        for site in {unit.site for unit in units}:
            reach(self.mapping_sites[site], "peak_mapped_bytes", total(units, site=site))

    def item(self, size, site, heir_of=None):
        owner = self.owner_stack[-1] if self.owner_stack else heir_of.owner if heir_of else NONE
        return Item(size, owner, site, tuple(self.open))

    def count(self, key, amount, *more):
        for figures in self.totals, *(self.phases[number][1] for number in self.open), *more:
            figures[key] += amount

    def allocate(self, key, block):
        self.blocks[key] = self.newest = block
        self.count("allocations", 1, self.owners[block.owner], self.sites[block.site])
        self.count("allocated_bytes", block.size, self.owners[block.owner], self.sites[block.site])
        self.observe()

    def release(self, key):
        self.count("frees", 1)
        if self.blocks[key] is self.newest:
            for figures in self.totals, self.sites[self.newest.site]:
                figures["short_lived"] += 1
        return self.blocks.pop(key)

    def pieces(self, region, start=0, end=1 << 40):
        return [key for key, block in self.blocks.items()
                if isinstance(key, tuple) and key[0] == region
                and key[1] < end and key[1] + max(block.size, 1) > start]

    def give_back(self, key):
        size = self.release(key).size
        if key[0] in self.blocks:
            self.blocks[key[0]].size += size
        self.observe()

    def open_phase(self, name):
        self.open_names.append(name)
        self.open.append(len(self.phases))
        self.phases.append(("/".join(self.open_names), collections.Counter(
            start_bytes=total(self.blocks.values()),
            start_mapped_bytes=total(self.units.values()))))
        self.observe()

    def close_phase(self):
        self.open_names.pop()
        number = self.open.pop()
        blocks, units = self.blocks.values(), self.units.values()
        self.phases[number][1].update(
            end_bytes=total(blocks), retained_bytes=born_in(blocks, number),
            end_mapped_bytes=total(units), retained_mapped_bytes=born_in(units, number))

    def vacate(self, first, end):
        for key in self.pieces(AREA, first * PAGE, end * PAGE) if first < end else ():
            self.release(key)
        for page in range(first, end):
            self.units.pop(page, None)
            self.file_pages.discard(page)

    def occupy(self, keys, unit):
        self.units.update((key, unit) for key in keys)
        self.observe()

    def is_vacant(self, first, end):
        return not any(page in self.units or page in self.file_pages for page in range(first, end))

    def is_anonymous(self, first, end):
        return all(page in self.units for page in range(first, end))

    # Each of the following is a line of the script.

    def begin(self, name):
        self.say("begin", name)
        self.open_phase(f"n{name}")

    def end(self):
        self.say("end")
        self.close_phase()

    def push(self, name):
        self.say("push", name)
        self.owner_stack.append(f"n{name}")

    def pop(self):
        self.say("pop")
        self.owner_stack.pop()

    def backing(self, region, size):
        """Calls realloc on the region's block. That allocates if it has none, and frees at 0."""
        self.say("backing", region, size)
        for key in self.pieces(region):
            self.release(key)
        old = self.release(region) if region in self.blocks else None
        if size:
            self.allocate(region, self.item(size, "make_backing", old))

    def piece(self, region, offset, size):
        self.say("piece", region, offset, size)
        for key in self.pieces(region, offset, offset + max(size, 1)):
            self.give_back(key)
        if region in self.blocks:
            self.blocks[region].size -= size
        self.allocate((region, offset), self.item(size, "make_piece"))

    def unpiece(self, region, offset):
        self.say("unpiece", region, offset)
        self.give_back((region, offset))

    def retag(self, region, offset, name):
        self.say("retag", region, offset, name)
        (self.blocks.get((region, offset)) or self.blocks[region]).owner = f"n{name}"
        self.observe()

    def map(self, site, first, end):
        self.say(site, first, end - first, int(not self.is_vacant(first, end)))
        self.vacate(first, end)
        self.mapping_sites[site]["calls"] += 1
        self.occupy(range(first, end), self.item(PAGE, site))

    def map_file(self, first, end):
        self.say("map_file", first, end - first)
        self.vacate(first, end)
        self.file_pages.update(range(first, end))
        self.observe()

    def unmap(self, first, end):
        self.say("unmap", first, end - first)
        self.vacate(first, end)

    def stretch(self, first, end, new_end):
        possible = self.is_vacant(end, new_end)
        self.say("stretch" if possible else "refused", first, end - first, new_end - first)
        if possible:
            old = self.units[first]
            self.vacate(new_end, end)
            self.occupy(range(first, new_end), self.item(PAGE, old.site, old))

    def move(self, first, end, target):
        self.say("move", first, end - first, target)
        old = self.units[first]
        self.vacate(first, end)
        self.vacate(target, target + end - first)
        self.occupy(range(target, target + end - first), self.item(PAGE, old.site, old))

    def move_break(self, units):
        self.say("break", units * BREAK_UNIT)
        before, self.break_units = self.break_units, self.break_units + units
        for unit in range(self.break_units, before):
            del self.units["break", unit]
        if units > 0:
            self.mapping_sites["move_break"]["calls"] += 1
            self.occupy((("break", unit) for unit in range(before, self.break_units)),
                        self.item(BREAK_UNIT, "move_break"))

    def fork(self, act):
        """`act` is given the child. The parent waits for it."""
        child = copy.deepcopy(self)
        child.script, child.children = [], []
        child.start_counting()
        for block in child.blocks.values():
            block.site = None
        for item in *child.blocks.values(), *child.units.values():
            item.phases = ()
        child.totals["inherited_bytes"] = total(child.blocks.values())
        child.observe()
        names, child.open_names = child.open_names, []
        for name in names:
            child.open_phase(name)
        act(child)
        child.say("exit")
        self.say("fork", len(child.script))
        self.script += child.script
        self.children.append(child)

    def expected(self):
        while self.open:
            self.close_phase()
        blocks, units = self.blocks.values(), self.units.values()
        self.totals.update(unfreed_bytes=total(blocks), unfreed_blocks=len(blocks),
                           mapped_bytes=total(units), file_mapped_bytes=PAGE * len(self.file_pages))
        for number, (_, figures) in enumerate(self.phases):
            figures["unfreed_bytes"] = born_in(blocks, number)
            figures["added_peak_bytes"] = figures["peak_bytes"] - figures["start_bytes"]
        for name, figures in self.owners.items():
            figures.update(unfreed_bytes=total(blocks, owner=name),
                           mapped_bytes=total(units, owner=name))
        for name, figures in self.sites.items():
            figures["unfreed_bytes"] = total(blocks, site=name)
        for name, figures in self.mapping_sites.items():
            figures["mapped_bytes"] = total(units, site=name)
        return {"totals": +self.totals, "owners": nonzero(self.owners),
                "phases": [(path, +figures) for path, figures in self.phases],
                "sites": nonzero(self.sites), "mapping_sites": nonzero(self.mapping_sites)}


def nonzero(table):
    return {name: +figures for name, figures in table.items() if +figures}


def exact_figures(entry):
    inexact = ("_us", "rss_bytes", "tracer_bytes", "stack_table_bytes", "bytes_at_peak")
    return +collections.Counter({key: value for key, value in entry.items()
                                 if type(value) is int and not key.endswith(inexact)})


def by_function(sites):
    table = collections.defaultdict(collections.Counter)
    for site in sites:
        table[functions(site)[0]] += exact_figures(site)
    return nonzero(table)


def reported(process):
    return {"totals": exact_figures(process["totals"]),
            "owners": nonzero({name: exact_figures(owner)
                               for name, owner in process["owners"].items()}),
            "phases": [(phase["path"], exact_figures(phase)) for phase in process["phases"]],
            "sites": by_function(process["sites"]),
            "mapping_sites": by_function(process["mapping_sites"])}


def compare(model):
    """Runs the model's script, and asserts that each process is reported as it expects."""
    report = traced(program("beyond_malloc/scripted.c"), input="".join(model.script))
    assert report["complete"]
    assert len(report["processes"]) == 1 + len(model.children)
    for process, each in zip(report["processes"], [model, *model.children]):
        assert process["warnings"] == []
        found = reported(process)
        for part, expected in each.expected().items():
            assert found[part] == expected, part
    return report


def change_context(model, random):
    """Begins or ends a phase, or pushes or pops an owner."""
    stack, enter, leave = random.choice([(model.open, model.begin, model.end),
                                         (model.owner_stack, model.push, model.pop)])
    if len(stack) > random.randrange(3):
        leave()
    else:
        enter(random.randrange(4))


def change_mappings(model, random, pages):
    """One random call that maps, unmaps or remaps some of the first `pages` of the area."""
    first, target = random.randrange(pages), random.randrange(pages)
    end = first + random.randint(1, 8)
    kind = random.choice(["map_here", "map_there", "unmap", "file", *2 * ["stretch", "move"]])
    if kind == "unmap":
        model.unmap(first, end)
    elif kind == "file":
        model.map_file(first, first + 1)
    elif kind.startswith("map") or not model.is_anonymous(first, end):
        model.map(kind if kind.startswith("map") else "map_here", first, end)
    elif kind == "stretch":
        model.stretch(first, end, first + random.randint(1, 12))
    elif abs(target - first) >= end - first:
        model.move(first, end, target)


def random_model(random, step, count):
    """A program of `count` steps, which forks twice."""
    model = Model()

    def walk(process, steps):
        for _ in range(steps):
            (change_context if random.random() < 0.15 else step)(process, random)

    for _ in range(2):
        walk(model, count // 3)
        model.fork(lambda child: walk(child, count // 6))
    walk(model, count // 3)
    return model


def mapping_step(model, random):
    if random.random() < 0.15:
        # An even count would go to brk, which is another call site.
        units = random.randrange(-9, 12, 2)
        model.move_break(units if model.break_units + units >= 0 else 1)
    else:
        change_mappings(model, random, 40)

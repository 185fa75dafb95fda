"""The terms of docs/definitions.md, computed by brute force.

It keeps a copy of the whole heap for every moment, and derives each figure from those copies. So it
has none of the analyzer's shortcuts: no running peaks, no folding of phases, no lazy sites.
"""
import collections
import dataclasses

NO_OWNER = "(none)"

# `born` is the moment of its allocation, which identifies a block. `maker` is its first owner.
Block = collections.namedtuple("Block", "born size site maker owner")


@dataclasses.dataclass
class Phase:
    name: str
    path: str
    start: int
    end: int = None


def total(blocks):
    return sum(block.size for block in blocks)


def owned(blocks, owner):
    return total(block for block in blocks if block.owner == owner)


class Image:
    """One process image. Blocks are known by a key of the caller's choice."""

    def __init__(self, inherited=None, phases=()):
        self.live = {key: block._replace(born=0, site=None)
                     for key, block in (inherited or {}).items()}
        self.moments = [list(self.live.values())]
        self.made, self.phases, self.open = [], [], []
        for each in phases:
            self.begin(each.name)
        self.paths = [self._path()]  # the path of the innermost phase at each moment

    def _path(self):
        return self.open[-1].path if self.open else None

    def _advance(self):
        self.moments.append(list(self.live.values()))
        self.paths.append(self._path())

    def allocate(self, key, size, site, owner):
        assert key not in self.live
        self.live[key] = Block(len(self.moments), size, site, owner or NO_OWNER, owner or NO_OWNER)
        self.made.append(self.live[key])
        self._advance()

    def free(self, key):
        del self.live[key]
        self._advance()

    def resize(self, key, size, site, owner):
        old = self.live[key]
        self.free(key)
        self.allocate(key, size, site, owner or old.owner)

    def retag(self, key, owner):
        self.live[key] = self.live[key]._replace(owner=owner or NO_OWNER)
        self._advance()

    def begin(self, name):
        path = "/".join([each.name for each in self.open] + [name])
        self.open.append(Phase(name, path, len(self.moments) - 1))
        self.phases.append(self.open[-1])

    def end(self):
        self.open.pop().end = len(self.moments) - 1

    def fork(self):
        return Image(self.live, self.open)

    def _owners(self, moments, made, last_key):
        names = {block.owner for moment in moments for block in moment}
        return without_zeros({name: {
            "allocations": sum(block.maker == name for block in made),
            "allocated_bytes": total(block for block in made if block.maker == name),
            "peak_bytes": max(owned(moment, name) for moment in moments),
            last_key: owned(moments[-1], name)} for name in names})

    def totals(self):
        sizes = list(map(total, self.moments))
        return {"allocations": len(self.made), "allocated_bytes": total(self.made),
                "frees": len(self.moments[0]) + len(self.made) - len(self.live),
                "peak_bytes": max(sizes), "peak_phase": self.paths[sizes.index(max(sizes))],
                "inherited_bytes": total(self.moments[0]),
                "unfreed_blocks": len(self.live), "unfreed_bytes": total(self.live.values()),
                "unknown_frees": 0, "missed_frees": 0}

    def owners(self):
        owners = self._owners(self.moments, self.made, "unfreed_bytes")
        return {name: {**figures, "mapped_bytes": 0, "peak_mapped_bytes": 0}
                for name, figures in owners.items()}

    def phase_figures(self, phase):
        end = len(self.moments) - 1 if phase.end is None else phase.end
        moments = self.moments[phase.start:end + 1]

        def own(blocks):
            return [block for block in blocks if phase.start < block.born <= end]

        made = own(self.made)
        return {"path": phase.path, "finished": phase.end is not None,
                "start_bytes": total(moments[0]), "peak_bytes": max(map(total, moments)),
                "end_bytes": total(moments[-1]),
                "allocations": len(made), "allocated_bytes": total(made),
                "frees": len(moments[0]) + len(made) - len(moments[-1]),
                "retained_bytes": total(own(moments[-1])),
                "unfreed_bytes": total(own(self.live.values())),
                "owners": self._owners(moments, made, "end_bytes")}

    def sites(self):
        peak = max(self.moments, key=total)  # the first, if there are several
        made = collections.defaultdict(list)
        for block in self.made:
            made[block.site].append(block)
        return {site: {
            "allocations": len(blocks), "allocated_bytes": total(blocks),
            "bytes_at_peak": total(block for block in peak if block.site == site),
            "unfreed_bytes": total(block for block in self.live.values() if block.site == site),
        } for site, blocks in made.items()}


def without_zeros(owners):
    """Drops owners whose figures are all 0: the definitions leave open whether they are listed."""
    return {name: figures for name, figures in owners.items() if any(figures.values())}

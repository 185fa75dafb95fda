"""Holds the types that heapsake gives to blocks against what a program knows of them.

The program gives the blocks of each true type an owner of their own, with heapsake_retag or
heapsake_owner_push, and allocates them in one phase.
"""
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from support import heapsake, only


@dataclass(frozen=True)
class Truth:
    """The right name for a block, and the types at its offset 0, which it rightly "starts with"."""
    name: str
    starts: tuple[str, ...] = ()

    def allows(self, given: str) -> bool:
        return given == self.name or given in (f"starts with {start}" for start in self.starts)


@dataclass
class Score:
    """Each counts blocks by their owner, their true type and the type that they were given."""
    right: Counter[tuple[str, str, str | None]]
    unknown: Counter[tuple[str, str, str | None]]
    wrong: Counter[tuple[str, str, str | None]]

    @property
    def typed_share(self) -> float:
        return self.right.total() / (self.right + self.unknown + self.wrong).total()


def types_by_owner(trace: Path, phase: str, *options: str) -> Counter[tuple[str, str | None]]:
    """How many of a phase's live blocks have each owner and type. `options` go to `why`."""
    answer = heapsake("why", trace, "--phase", phase, "--json", "--top", "0", *options).stdout
    found: Counter[tuple[str, str | None]] = Counter()
    for chain in only(json.loads(answer)["processes"])["chains"]:
        found[chain["steps"][-1]["owner"], chain["steps"][-1]["type"]] += chain["count"]
    return found


def score(trace: Path, phase: str, truths: Mapping[str, Truth], *options: str) -> Score:
    """Judges the blocks whose owners are in `truths`. Each of those owners must have some."""
    found = types_by_owner(trace, phase, *options)
    missing = set(truths) - {owner for owner, _ in found}
    assert not missing, f"these owners have no block: {sorted(missing)}"
    result = Score(Counter(), Counter(), Counter())
    for (owner, given), count in found.items():
        if truth := truths.get(owner):
            verdict = (result.unknown if given is None else
                       result.right if truth.allows(given) else result.wrong)
            verdict[owner, truth.name, given] += count
    return result

"""Suppressions and exemptions hide all that their blocks lead to, by a brute-force model."""
import random

import pytest
from gate import FAIL, PASS, build, check, new_path, policy
from support import only, record

pytestmark = pytest.mark.sanitized


def reach(blocks, starts):
    found = set(starts)
    while more := {target for index in found for target in blocks[index][3:]} - found - {-1}:
        found |= more
    return found


@pytest.mark.parametrize("seed", range(25))
def test_a_random_graph(seed):
    chance = random.Random(seed)
    count = chance.randint(2, 30)
    blocks = [(chance.randrange(4), 16 * chance.randint(2, 20), int(chance.random() < 0.05),
               *(chance.randrange(count) if chance.random() < 0.45 else -1 for _ in range(2)))
              for _ in range(count)]
    trace = new_path("trace")
    record(trace, build("tangle"), options=["--scan"],
           input=" ".join(map(str, [count, *(word for block in blocks for word in block)])))

    def size(indexes):
        return sum(blocks[index][1] for index in indexes)

    exempt = reach(blocks, [index for index, block in enumerate(blocks) if block[2]])
    left, suppressions, hidden = set(range(count)) - exempt, [], []
    for site in chance.sample(range(4), 2):
        found = reach(blocks, [index for index in left if blocks[index][0] == site]) & left
        cap = size(found) - chance.randrange(2) if found else 0
        suppressions.append({"function": f"site_{site}", "max_bytes": cap})
        hidden.append(size(found))
        left -= found if size(found) <= cap else set()

    result = check(FAIL if left else PASS,
                   *policy({"no_leaks": True, "suppressions": suppressions}), trace)
    assert only(result["rules"])["value"] == size(left)
    assert [entry["bytes"] for entry in result["suppressions"]] == hidden
    assert sum(entry["bytes"] for entry in result["exempted"]) == size(exempt)

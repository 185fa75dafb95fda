"""Random C++ programs, whose generator knows the type of each block and the member that holds it.

HEAPSAKE_TEST_SEEDS=10 tries that many programs for each way to compile them.
"""
import json
import os
import re

import pytest
from block_types import score
from cxx_programs import CHECKPOINT, PHASE, Program
from support import heapsake, only, program, record

ROUNDS = range(int(os.environ.get("HEAPSAKE_TEST_SEEDS", "1")))
BUILDS = [f"{compiler} {level}" for compiler in ("g++", "clang++", "clang++ -stdlib=libc++")
          for level in ("-O0", "-O2")]
# Large projects shrink their debug info so.
BUILDS.append("clang++ -O0 -gdwarf-4 -fdebug-types-section -gsimple-template-names")


def judge(trace, truths):
    """Scores the types. Then counts the right members, and lists the unknown and the wrong ones."""
    answer = heapsake("why", trace, "--json", "--top", "0", "--checkpoint", CHECKPOINT,
                      "--phase", PHASE)
    right, unknown, wrong = 0, [], []
    for chain in only(json.loads(answer.stdout)["processes"])["chains"]:
        *before, last = chain["steps"]
        truth = truths.get(last["owner"])
        parent = before[-1]["owner"] if before else None
        if not truth or parent != truth.parent or not (parent or chain["root"]["kind"] == "global"):
            continue
        member = re.sub(r"\[\d+]", "[·]", last["member"] or "")
        if member == truth.member:
            right += 1
        else:
            (wrong if member else unknown).append((last["owner"], truth.member, member))
    return score(trace, PHASE, truths, "--checkpoint", CHECKPOINT), right, unknown, wrong


@pytest.mark.parametrize("round_", ROUNDS)
@pytest.mark.parametrize("build", BUILDS)
def test_blocks_and_members_are_named_and_none_wrongly(build, round_, trace):
    made = Program(round_ * len(BUILDS) + BUILDS.index(build))
    source = trace.with_name("random.cpp")
    source.write_text(made.source)
    compiler, *flags = build.split()
    record(trace, program(source, *flags, compiler=compiler))

    types, right_members, unknown_members, wrong_members = judge(trace, made.truths)
    assert not types.wrong and not wrong_members
    assert types.typed_share >= 0.95, types.unknown
    assert right_members / (right_members + len(unknown_members)) >= 0.9, unknown_members

"""In random C programs whose types are known, nearly every block is typed, and none wrongly.

HEAPSAKE_TEST_SEEDS=100 tries that many programs for each way to compile them.
"""
import os

import aarch64
import pytest
from block_types import score
from misleading_c import MisleadingGenerator
from random_c import PHASE, Generator
from support import record

COMPILERS = {"gcc": ("gcc",), "clang": ("clang",),
             **{f"aarch64-{name}": command for name, command in aarch64.COMPILERS.items()}}
BUILDS = [(compiler, level) for compiler in COMPILERS for level in ("-O0", "-O2")]
# The first inlines the wrappers, and the second joins more of a function's paths.
BUILDS += [("gcc", "-O3 -flto"), ("clang", "-Os")]
SANITIZED = [("gcc", "-O2"), ("aarch64-clang", "-O2")]
ROUNDS = int(os.environ.get("HEAPSAKE_TEST_SEEDS", "1"))

pytestmark = pytest.mark.parametrize("compiler, level, seed", [
    pytest.param(*build, seed, marks=[pytest.mark.sanitized] if build in SANITIZED else [])
    for seed, build in enumerate(BUILDS * ROUNDS)])


def checked_score(generator, compiler, level, trace):
    """Builds and records the program, and fails if a block has a wrong type."""
    program = generator.build(trace.parent, *COMPILERS[compiler], "-g", *level.split())
    if compiler.startswith("aarch64"):
        aarch64.record(trace, program, env={"HEAPSAKE_SCAN": 1})
    else:
        record(trace, program, options=["--scan"])
    found = score(trace, PHASE, generator.truths)
    assert not [(generator.styles[owner], truth, given) for owner, truth, given in found.wrong]
    return found


def test_the_usual_ways_to_allocate(compiler, level, seed, trace):
    generator = Generator(seed, sites=130)
    found = checked_score(generator, compiler, level, trace)
    unknown = {generator.styles[owner] for owner, truth, _ in found.unknown if truth != "none"}
    if "-flto" in level:  # gcc then gives some variables no location
        assert found.typed_share >= 0.9, unknown
    else:
        assert found.typed_share >= 0.95 and not unknown


def test_calls_whose_type_a_branch_decides(compiler, level, seed, trace):
    generator = MisleadingGenerator(seed, sites=56)
    found = checked_score(generator, compiler, level, trace)
    typed = {generator.styles[owner] for owner, *_ in found.right}
    assert {"trap_functions_that_are_alike", "trap_resized_to_another_type"} <= typed
    if level == "-O0":
        assert {"trap_two_branches", "trap_untyped_branch", "trap_two_globals"} <= typed

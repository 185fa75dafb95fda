"""A packed trace gives the answers of the trace that it was made from."""
import csv
import signal
from random import Random

import outside
import pytest
from hazards import build, preloaded, strays
from heap_script import Script
from pool_model import mapping_step, random_model
from scripted import STEPS, runtime_of
from stripping import entries
from support import SOURCE, heapsake, only, program, record, report, run
from trace_reader import frames

pytestmark = pytest.mark.sanitized

JUMPS = 18
STORED = SOURCE / "tests" / "traces"
REPORTS = ["report --json --top 0", "report", "report --top 0 --depth 0"]
QUESTIONS = ["why --leaks --json", "why --sentinel secret", "check --no-leaks --max-peak 100",
             "export --format folded", "policy"]


def answers(trace, questions):
    asked = [heapsake(*question.split(), trace, status=None) for question in questions]
    assert all(each.returncode in (0, 1, 3) for each in asked)
    return [(each.returncode, each.stdout.replace(str(trace), "TRACE")) for each in asked]


def blocks(trace):
    rows = csv.reader(heapsake("export", trace, "--format", "csv").stdout.splitlines())
    return sorted((*row[:-2], bool(row[-1])) for row in rows)


def assert_packs(trace, questions=QUESTIONS):
    packed = trace.with_name(trace.name + ".packed")
    assert heapsake("pack", trace, "-o", packed).stderr == ""
    assert answers(packed, REPORTS + questions) == answers(trace, REPORTS + questions)
    if questions:
        assert blocks(packed) == blocks(trace)
    return packed


class Unforked(Script):
    """A script with no fork: `pack` replaces addresses by ordinals only in such a process."""

    def fork(self, process):
        pass


def play(trace, script, **options):
    record(trace, program("scripted.cpp", "-fsized-deallocation"), input=script.text, **options)


@pytest.mark.parametrize("kind", [Script, Unforked])
def test_random_programs(kind, allocator, trace):
    play(trace, kind(len(allocator), STEPS, runtime_of(allocator)), allocator=allocator)
    assert assert_packs(trace).stat().st_size < trace.stat().st_size


@pytest.mark.parametrize("kind", [Script, Unforked])
@pytest.mark.parametrize("options", ["--scan", "--sample 2000", "--no-stacks"])
def test_modes(kind, options, trace):
    play(trace, kind(100, STEPS, runtime_of("system"), checkpoints=options == "--scan"),
         options=options.split())
    assert_packs(trace)


def test_threads_that_reuse_addresses_over_several_frames(trace):
    record(trace, program("bookkeepers.c"), "racing", 100_000,
           env={"MALLOC_ARENA_MAX": 1, "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"})
    packed = assert_packs(trace, [])
    assert len(list(frames(packed.read_bytes()[20:]))) > 1
    assert packed.stat().st_size < trace.stat().st_size


def test_blocks_that_are_freed_in_strides(trace):
    record(trace, program("strides.c"))
    assert assert_packs(trace).stat().st_size < 20_000


def test_an_order_of_frees_that_repeats_is_stored_once(trace):
    sizes = []
    for rounds in 1, 8:
        record(trace, program("hash_order.c"), 20_000, rounds)
        sizes.append(assert_packs(trace, QUESTIONS if rounds == 1 else []).stat().st_size)
    assert sizes[1] < 2 * sizes[0]


def test_more_jumps_than_fit_in_a_frame(trace):
    record(trace, program("hash_order.c"), 250_000, 1)
    packed = assert_packs(trace, [])
    assert sum(kind == JUMPS for kind, _, _ in entries(packed)) > 1


def test_pools_roots_and_sentinels(trace):
    record(trace, program("every_api_call.c"), options=["--scan"])
    assert_packs(trace)


def test_mappings(trace):
    model = random_model(Random(1), mapping_step, 200)
    record(trace, program("beyond_malloc/scripted.c"), input="".join(model.script))
    assert_packs(trace)
    record(trace, build("mappings.c"))
    assert_packs(trace)


def test_unknown_and_missed_frees(trace):
    record(trace, program("strays.c", "-fno-builtin"))
    assert min(strays(only(report(assert_packs(trace))["processes"]))) > 0


def test_children_that_overlap(trace):
    record(trace, "sh", "-c", '"$0" turns & "$1" locked 500 & "$1" locked 500 & wait',
           outside.build("family.c"), program("bookkeepers.c"))
    assert len(report(assert_packs(trace))["processes"]) > 6


def test_a_killed_program(trace):
    record(trace, build("killed_busy.c"), status=128 + signal.SIGKILL)
    assert not report(assert_packs(trace, []))["complete"]


def test_a_folder_keeps_its_names_without_the_program(trace, tmp_path):
    path = tmp_path / "specimen"
    path.write_bytes(program("specimen.c").read_bytes())
    path.chmod(0o700)
    run(path, env={**preloaded(trace), "HEAPSAKE_SCAN": 1})
    packed, expected = assert_packs(trace), answers(trace, REPORTS + QUESTIONS)
    path.unlink()
    assert answers(packed, REPORTS + QUESTIONS) == expected


def test_twice(trace):
    play(trace, Unforked(7, STEPS, runtime_of("system")))
    assert_packs(assert_packs(trace))


def test_the_stored_traces(trace):
    trace.write_bytes((STORED / "version-1.trace").read_bytes())
    assert_packs(trace)
    assert report(STORED / "version-1-packed.trace")["complete"]
    assert answers(STORED / "version-1-packed.trace", REPORTS + QUESTIONS) == answers(
        trace, REPORTS + QUESTIONS)

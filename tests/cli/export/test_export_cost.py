"""An export does little more for each stack than to copy what it writes."""
import pytest
from support import HEAPSAKE, SOURCE, instructions, program, record

STACKS, FRAMES = 5000, 44


@pytest.mark.parametrize("name, most", [("folded", 200), ("massif", 400), ("pprof", 520)])
def test_instructions_for_each_frame_of_each_stack(trace, tmp_path, name, most):
    record(trace, program(SOURCE / "bench/workloads/many_stacks.c"), STACKS)
    exporting = instructions(HEAPSAKE, "export", trace, "--format", name, "-o", tmp_path / "out")
    assert exporting - instructions(HEAPSAKE, "report", trace) < most * STACKS * FRAMES


@pytest.mark.parametrize("options", ["pprof --at end", "trace-event"])
def test_the_end_of_a_phase_does_not_visit_every_owner(trace, tmp_path, options):
    counts = []
    for owners in 400, 4000:
        record(trace, program(SOURCE / "bench/workloads/many_owners.c"), owners, 3 * owners)
        counts.append(instructions(HEAPSAKE, "export", trace, "--format", *options.split(),
                                   "--phase", "request", "-o", tmp_path / "out"))
    assert counts[1] < 10 * counts[0]

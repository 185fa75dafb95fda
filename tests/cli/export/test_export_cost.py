"""An export does little more for each stack than to copy what it writes."""
import pytest
from support import HEAPSAKE, SOURCE, instructions, program, record

STACKS, FRAMES = 5000, 44


@pytest.mark.parametrize("name, most", [("folded", 200), ("massif", 400), ("pprof", 520)])
def test_instructions_for_each_frame_of_each_stack(trace, tmp_path, name, most):
    record(trace, program(SOURCE / "bench/workloads/many_stacks.c"), STACKS)
    exporting = instructions(HEAPSAKE, "export", trace, "--format", name, "-o", tmp_path / "out")
    assert exporting - instructions(HEAPSAKE, "report", trace) < most * STACKS * FRAMES

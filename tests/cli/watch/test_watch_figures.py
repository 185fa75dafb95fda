"""The lines of `watch` have the report's figures, though it keeps no history."""
import pytest

from exports import RUNS, recorded
from support import BUILD, SHIM, heapsake, only, program, record, report, run, traced
from watching import assert_lines_match, in_order_of_ending, lines_of, of_type

pytestmark = pytest.mark.sanitized

ROUNDS = 2000
CHUNK_BYTES = 128 << 10


@pytest.mark.quick
@pytest.mark.parametrize("name", RUNS)
def test_a_finished_trace(name):
    trace, result = recorded(name)
    assert_lines_match(lines_of(trace, "--top", "0"), result)


def test_phases_have_their_start():
    trace, result = recorded("slow-tour")
    process = result["processes"][0]
    for line, phase in zip(of_type(lines_of(trace), "phase", process["pid"]),
                           in_order_of_ending(process["phases"]), strict=True):
        assert line["start_us"] > 0 and line["wall_us"] == phase["wall_us"]


def test_one_process():
    trace, result = recorded("tour")
    child = result["processes"][1]
    lines = lines_of(trace, "--process", child["pid"])
    assert {line["pid"] for line in lines if "pid" in line} == {child["pid"]}
    assert lines[-1]["allocations"] == child["totals"]["allocations"]


def test_figures_stay_exact_while_history_is_dropped(trace):
    record(trace, program("export/marathon.c"), 3 * ROUNDS)
    assert_lines_match(lines_of(trace), report(trace))


def memory_of_watch(trace, rounds):
    """Its bytes at the peak: in the records that await their turn, and in all the rest."""
    # A folder, since how a file is cut into slices depends on when `record` gets to run.
    run(program("export/marathon.c"), rounds, env={"LD_PRELOAD": SHIM, "HEAPSAKE_OUTPUT": trace})
    # Always the plain build: under ASan, the command has a malloc that cannot be traced.
    process = only(traced(BUILD / "heapsake", "watch", trace)["processes"])
    queued = sum(site["bytes_at_peak"] for site in process["sites"]
                 if any(frame["function"] == "on_slice" for frame in site["frames"]))
    return queued, process["totals"]["peak_bytes"] - queued


def test_ten_times_the_run_takes_no_more_memory(tmp_path):
    _, short = memory_of_watch(tmp_path / "short", ROUNDS)
    queued, long = memory_of_watch(tmp_path / "long", 10 * ROUNDS)
    # Keeping a record of each extra thread would alone take more than this.
    assert long - short <= 100 << 10
    # Two lanes are in use, and each has up to two chunks there, in an array with room to grow.
    assert 0 < queued <= 2 * 2 * 2 * CHUNK_BYTES


@pytest.mark.parametrize("options, words", [
    (["--interval", "0"], "--interval takes a time"),
    (["--otlp", "localhost"], "--otlp takes a collector's URL"),
    (["--process", "nobody"], 'has no process "nobody"')])
def test_wrong_usage(options, words):
    assert words in heapsake("watch", recorded("tour")[0], *options, status=2).stderr


def test_a_run_that_never_begins(trace):
    assert "cannot open" in heapsake("watch", trace, "--wait", "1ms", status=2).stderr
    assert "no trace in it" in heapsake("watch", trace.parent, "--wait", "1ms", status=2).stderr

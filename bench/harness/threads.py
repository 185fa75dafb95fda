"""Whether an event costs more when there are more threads."""
import math

from harness.bench import Bench, headings, row
from harness.timing import best_of
from harness.workloads import record

BLOCKS = 20_000_000
# Divided among the threads, so that more threads do not also mean more cache misses.
LIVE_BLOCKS = 16384


def event_ns(bench: Bench, workload: str, threads: int) -> float:
    """The CPU time that tracing adds to each allocation and free, with the recorder's."""
    program = bench.compile(workload, f"-DSLOTS={LIVE_BLOCKS // threads}")
    command = [str(program), str(threads), str(BLOCKS // threads)]
    native, traced = best_of(bench.rounds, {"native": command, "traced": [*record(), *command]},
                             bench.folder / "threads").values()
    return (traced.cpu - native.cpu) / (2 * BLOCKS) * 1e9


def table(bench: Bench) -> None:
    headings("workload", "CPU ns an event, 2 threads", "64 threads", "ratio")
    for workload in "churn", "handoff":
        few, many = (event_ns(bench, workload, threads) for threads in (2, 64))
        # A negative cost is noise, and counts as a missed target.
        ratio = many / few if min(few, many) > 0 else math.inf
        row(workload, round(few), round(many),
            bench.at_most(1.3, ratio, f"the cost of 64 threads on {workload}"))

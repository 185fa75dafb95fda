"""The memory of the shim and of the analyzer, as the kernel counts it."""
import json

from harness.analysis import report_of
from harness.bench import Bench, headings, row
from harness.timing import Command, measure, peak_rss
from harness.workloads import command_of, record

MIB = 1 << 20


def shim(bench: Bench) -> None:
    headings("workload", "threads", "added peak RSS MiB", "reported MiB", "allowed, less stacks")
    folder = bench.folder / "shim"
    commands = {name: command_of(bench, name) for name in bench.workloads}
    commands["churn-64"] = [bench.compile("churn"), "64", "300000"]
    for name, command in commands.items():
        added = -peak_rss(command, folder) + peak_rss(command, folder, prefix=record())
        process = json.loads(report_of(folder / "trace"))["processes"][-1]
        threads, totals = len(process["threads"]), process["totals"]
        allowed = 8 + threads / 4
        row(name, threads, bench.at_most(allowed + totals["stack_table_bytes"] / MIB, added / MIB,
                                         f"the shim's memory on {name}", 1),
            f"{totals['tracer_bytes'] / MIB:.1f}", f"{allowed:.1f}")


def report_peak(bench: Bench, command: Command) -> int:
    folder = bench.folder / "analyzer"
    measure([*record(), *command], folder)
    return peak_rss(["heapsake", "report", folder / "trace"], bench.folder / "peak")


def analyzer(bench: Bench) -> None:
    heap, churn = bench.compile("big_heap"), bench.compile("churn")
    floor = report_peak(bench, [heap, "list", "1", "unseen"])
    headings("live blocks", "peak RSS MiB", "bytes a block, over an empty run")
    # Sizes a tenth apart, so that one comes just after the table of blocks has grown.
    for blocks in (round(5_000_000 * 1.1**step, -4) for step in range(8)):
        peak = report_peak(bench, [heap, "list", f"{blocks:.0f}", "unseen"])
        row(int(blocks), round(peak / MIB),
            bench.at_most(64, (peak - floor) / blocks, f"bytes a block at {blocks:,.0f}", 0))
    print()
    headings("events", "peak RSS MiB", "of the first")
    peaks = []
    for events in 10**7, 10**8, 10**9:
        peaks.append(report_peak(bench, [churn, "1", str(events // 2)]))
        row(events, peaks[-1] / MIB,
            bench.at_most(1.1, peaks[-1] / peaks[0], f"the growth in memory at {events:,} events"))

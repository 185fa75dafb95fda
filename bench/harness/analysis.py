"""How long a trace takes to read, and how much room to keep."""
import json
import math
import subprocess
from pathlib import Path

from harness.bench import Bench, geometric_mean, headings, row
from harness.timing import best_of
from harness.workloads import trace_of


def report_of(trace: Path) -> bytes:
    return subprocess.run(["heapsake", "report", "--json", trace], check=True,
                          stdout=subprocess.PIPE).stdout


def report(bench: Bench) -> None:
    headings("workload", "`report` s", "`heaptrack_print` s", "ratio")
    ratios = []
    for name in bench.workloads:
        ours, theirs = best_of(bench.rounds, {
            "ours": ["heapsake", "report", trace_of(bench, name, "heapsake")],
            "theirs": ["heaptrack_print", trace_of(bench, name, "heaptrack")],
        }, bench.folder / "report").values()
        ratios.append(ours.wall / theirs.wall)
        row(name, ours.wall, theirs.wall, bench.at_most(1, ratios[-1], f"report's time on {name}"))
    row("geometric mean", "", "",
        bench.at_most(1 / 3, geometric_mean(ratios), "report's mean time"))


def size(bench: Bench) -> None:
    headings("workload", "allocations", "trace MB", "bytes each", "packed MB", "heaptrack MB",
             "packed, of heaptrack's")
    ratios = []
    packed = bench.folder / "packed"
    for name in bench.workloads:
        trace = trace_of(bench, name, "heapsake")
        subprocess.run(["heapsake", "pack", trace, "-o", packed], check=True, capture_output=True)
        document = report_of(trace)
        if report_of(packed) != document:
            raise ValueError(f"packing changed the report of {name}")
        count = sum(each["totals"]["allocations"] for each in json.loads(document)["processes"])
        raw, small, theirs = (path.stat().st_size
                              for path in (trace, packed, trace_of(bench, name, "heaptrack")))
        ratios.append(small / theirs)
        row(name, count,
            bench.at_most(12 if name == "python" else math.inf, raw / 1e6, f"{name}'s trace"),
            bench.at_most(10, raw / count, f"bytes an allocation on {name}", 1),
            small / 1e6, theirs / 1e6,
            bench.at_most(1.5 if name == "perl" else math.inf, ratios[-1], f"{name}'s packed size"))
    row("geometric mean", "", "", "", "", "",
        bench.at_most(1, geometric_mean(ratios), "the mean packed size"))

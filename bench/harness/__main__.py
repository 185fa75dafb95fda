"""Measure heapsake beside its peers, and print Markdown tables. Exits 1 if a target is missed."""
import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import (analysis, checkpoint, cliffs, edges, explain, long_run, memory, memray,
                     overhead, scan, scan_cost, threads, typing_cost, viewer)
from harness.bench import Bench
from harness.workloads import NAMES

TABLES: dict[str, Callable[[Bench], None]] = {
    "overhead": overhead.exact,
    "modes": overhead.modes,
    "memray": memray.table,
    "threads": threads.table,
    "edges": edges.table,
    "start-up": overhead.start_up,
    "shim-memory": memory.shim,
    "report": analysis.report,
    "size": analysis.size,
    "analyzer-memory": memory.analyzer,
    "long-run": long_run.table,
    "scan": scan.table,
    "scan-cost": scan_cost.table,
    "checkpoint": checkpoint.table,
    "explain": explain.table,
    "types": typing_cost.table,
    "viewer": viewer.table,
    "cliffs": cliffs.table,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default=",".join(NAMES), metavar="WORKLOAD,...")
    options = parser.parse_args()
    workloads = options.only.split(",")
    if unknown := (set(options.tables) - set(TABLES)) | (set(workloads) - set(NAMES)):
        parser.error(f"there is no table or workload named {', '.join(sorted(unknown))}")
    if options.rounds < 1:
        parser.error("--rounds is at least 1")

    with tempfile.TemporaryDirectory(prefix="heapsake-bench-") as folder:
        bench = Bench(Path(folder), options.rounds, workloads)
        try:
            for name in options.tables or TABLES:
                print(f"\n## {name}\n")
                TABLES[name](bench)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            print(f"bench/run: {error}", file=sys.stderr)
            return 2
    for miss in bench.misses:
        print(f"missed: {miss}", file=sys.stderr)
    return 1 if bench.misses else 0


sys.exit(main())

"""A billion events under --max-size, beside the same run with no cap."""
import contextlib
import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple

from harness.bench import Bench, headings, row

MIB = 1 << 20
CAP_MIB = 64
EVENTS = 10**9
LIVE_BLOCKS = 100_000
PHASE_EVENTS = 10_000
TOTALS = ("allocations", "allocated_bytes", "frees", "peak_bytes", "unfreed_blocks",
          "unfreed_bytes", "short_lived")


class Recording(NamedTuple):
    disk_bytes: int  # the most at any of the readings
    rss_bytes: list[int]  # of `record`, at each reading
    wall: float
    figures: dict[str, Any]
    detail_allocations: int


def disk_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += os.stat(Path(parent, name)).st_blocks * 512
    return total


def figures_of(process: dict[str, Any]) -> dict[str, Any]:
    """All that does not depend on the clock."""
    phases = process["phases"] + process.get("dropped", {}).get("phases", [])
    return {"totals": [process["totals"][key] for key in TOTALS], "sites": process["sites"],
            "occurrences": sum(phase.get("occurrences", 1) for phase in phases),
            "retained": max(phase["retained_bytes"] for phase in phases)}


def record(bench: Bench, *options: str) -> Recording:
    folder = bench.folder / ("capped" if options else "whole")
    folder.mkdir()
    trace, most, readings = folder / "trace", 0, []
    command = list(map(str, (bench.compile("long_run"), EVENTS, LIVE_BLOCKS, 1, PHASE_EVENTS)))
    start = time.perf_counter()
    with subprocess.Popen(["heapsake", "record", "-o", trace, *options, "--", *command]) as child:
        while child.poll() is None:
            most = max(most, disk_bytes(folder))
            pages = int(Path(f"/proc/{child.pid}/statm").read_text().split()[1])
            readings.append(pages * os.sysconf("SC_PAGESIZE"))
            time.sleep(0.005)
    wall = time.perf_counter() - start
    report = json.loads(subprocess.check_output(["heapsake", "report", trace, "--json", "--top=0"]))
    if child.returncode or not report["complete"]:
        raise ValueError(f"the recording failed: {report['incomplete_reasons']}")
    process = report["processes"][0]
    trace.unlink()
    dropped = report.get("dropped", {}).get("allocations", 0)
    return Recording(most, readings, wall, figures_of(process),
                     process["totals"]["allocations"] - dropped)


def table(bench: Bench) -> None:
    capped, whole = record(bench, f"--max-size={CAP_MIB}MiB"), record(bench)
    headings("cap", "most disk MiB", "record's RSS MiB, first fifth", "the rest", "wall s",
             "allocations in full detail", "figures")
    for run in capped, whole:
        fifth = len(run.rss_bytes) // 5
        early, late = max(run.rss_bytes[:fifth]) / MIB, max(run.rss_bytes[fifth:]) / MIB
        row(f"{CAP_MIB} MiB" if run is capped else "none",
            bench.at_most(CAP_MIB if run is capped else float("inf"), run.disk_bytes / MIB,
                          "the disk used under the cap", 1),
            f"{early:.1f}", bench.at_most(1.25 * early, late, "record's later RSS", 1),
            f"{run.wall:.0f}", run.detail_allocations,
            "equal" if run.figures == whole.figures else "**differ**")
    if capped.figures != whole.figures:
        bench.misses.append("the capped run's figures differ from the whole run's")

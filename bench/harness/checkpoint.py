"""A checkpoint of ten million blocks, beside LeakSanitizer's check of the same heap."""
import json
import math
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from harness.analysis import report_of
from harness.bench import Bench, headings, row
from harness.timing import least_of_each, measure, peak_rss

BLOCKS = 10_000_000


class Round(NamedTuple):
    pause_s: float
    sanitizer_s: float
    check_s: float
    report_s: float
    json_s: float


def pause_of(*command: str | Path) -> float:
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def json_seconds(trace: Path) -> float:
    start = time.monotonic()
    document = report_of(trace)
    seconds = time.monotonic() - start
    checkpoint, = json.loads(document)["processes"][0]["checkpoints"]
    if (checkpoint["doubtful"] or checkpoint["unreachable_blocks"]
            or checkpoint["live_blocks"] < BLOCKS):
        raise ValueError("the checkpoint did not reach the whole heap")
    return seconds


def table(bench: Bench) -> None:
    plain = bench.compile("big_heap")
    sanitized = bench.compile("big_heap", "-fsanitize=leak", "-DWITH_LSAN")
    trace = bench.folder / "checkpoint.trace"
    # Leaks are judged at exit, so `check` gets a trace whose checkpoint is there.
    at_exit = bench.folder / "exit.trace"
    scratch = bench.folder / "analysis"
    headings("heap", "LeakSanitizer s", "pause s", "ratio", "`check --no-leaks` s", "ratio",
             "`report` s", "ratio", "`report --json` s", "bytes a block", "trace MB")
    for shape in "list", "tree", "graph":
        heap = [shape, str(BLOCKS)]
        measure(["heapsake", "record", "--scan", "-o", at_exit, "--", plain, *heap, "exit"],
                scratch)
        rounds = [Round(pause_of("heapsake", "record", "--scan", "-o", trace, "--", plain, *heap),
                        pause_of(sanitized, *heap),
                        measure(["heapsake", "check", "--no-leaks", at_exit], scratch).wall,
                        measure(["heapsake", "report", trace], scratch).wall, json_seconds(trace))
                  for _ in range(min(bench.rounds, 3))]
        best = Round(*least_of_each(rounds))
        peak = peak_rss(["heapsake", "report", trace], bench.folder / "peak")
        # In the other two LeakSanitizer has few cache misses, and needs no replay or types.
        limit = 1 if shape == "graph" else math.inf
        row(shape, best.sanitizer_s, best.pause_s,
            bench.at_most(1, best.pause_s / best.sanitizer_s, f"the pause on a {shape}"),
            best.check_s,
            bench.at_most(limit, best.check_s / best.sanitizer_s, f"the check of a {shape}"),
            best.report_s,
            bench.at_most(limit, best.report_s / best.sanitizer_s, f"the report of a {shape}"),
            bench.at_most(10, best.json_s, f"the analysis of a {shape}", 1),
            bench.at_most(150, peak / BLOCKS, f"bytes a block in a {shape}", 0),
            f"{trace.stat().st_size / 1e6:.1f}")

"""What explain's own checkpoints cost a program, and how long the answer then takes."""
import json
import subprocess
from pathlib import Path

from harness.bench import Bench, headings, row
from harness.timing import best_of, measure
from harness.workloads import REAL_PROGRAMS, command_of, record

# About a tenth: the allowance of a short run, and the checkpoint at exit, come on top of that.
PAUSED_SHARE_MAX = 0.15


def pauses_of(trace: Path) -> tuple[float, int]:
    """The share of its run that the longest process was paused, and its number of checkpoints."""
    printed = subprocess.run(["heapsake", "report", "--json", "--top", "1", trace], check=True,
                             stdout=subprocess.PIPE).stdout
    processes = json.loads(printed)["processes"]
    process = max(processes, key=lambda each: int(each["totals"]["wall_us"]))
    pauses = [checkpoint["pause_us"] for checkpoint in process["checkpoints"]]
    return sum(pauses) / process["totals"]["wall_us"], len(pauses)


def table(bench: Bench) -> None:
    headings("workload", "native s", "wall, of native", "checkpoints", "share of the run paused",
             "analysis s")
    for name in (name for name in bench.workloads if name in REAL_PROGRAMS):
        command, folder = command_of(bench, name), bench.folder / "explain"
        costs = best_of(bench.rounds, {"native": command,
                                       "auto": [*record("--checkpoint-auto"), *command]}, folder)
        trace = folder / "auto" / "trace"
        share, count = pauses_of(trace)
        row(name, costs["native"].wall, costs["auto"].wall / costs["native"].wall, count,
            bench.at_most(PAUSED_SHARE_MAX, share, f"the paused share of {name}"),
            measure(["heapsake", "explain", trace], folder / "answer").wall)

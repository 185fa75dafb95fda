"""What it costs to mark a phase, and to start and join a thread."""
import subprocess

from harness.bench import Bench, headings, row
from harness.timing import Command, least_of_each

PHASES = "100000"
THREADS = "10000"


def step_us(command: Command) -> float:
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout) / 1000


def table(bench: Bench) -> None:
    program = bench.compile("edges")
    record: Command = ["heapsake", "record", "-o", bench.folder / "edges.trace"]
    steps: list[tuple[str, Command, str, Command, float]] = [
        ("a phase's begin and end", [*record, "--", program, "phases", PHASES],
         "reading the RSS and the CPU time twice", [program, "readings", PHASES], 1 / 5),
        ("creating and joining a thread, with `--scan`",
         [*record, "--scan", "--", program, "threads", THREADS],
         "the same, untraced", [program, "threads", THREADS], 1.5),
    ]
    headings("step", "µs", "beside", "µs", "ratio")
    for step, traced, peer, native, limit in steps:
        ours, theirs = least_of_each([step_us(traced), step_us(native)]
                                     for _ in range(bench.rounds))
        row(step, ours, peer, theirs, bench.at_most(limit, ours / theirs, f"the cost of {step}"))

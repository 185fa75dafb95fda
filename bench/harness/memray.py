"""The time that Python's frames take, beside memray's, on the interpreter that memray runs on."""
import os
from pathlib import Path

from harness.bench import WORKLOADS, Bench, added_fraction, headings, row
from harness.timing import Command, best_of
from harness.workloads import record

MOST_OF_NATIVE = 1.7
MOST_OF_MEMRAY = 1 / 5


def table(bench: Bench) -> None:
    python = Path(os.environ["MEMRAY_PYTHON"])
    memray: Command = [python, "-m", "memray", "run", "--quiet", "--output", "{out}"]
    headings("workload", "`PYTHONMALLOC`", "native s", "heapsake wall", "memray wall",
             "added, of memray's", "`memray --native` wall")
    for name, script in ("python", "documents.py"), ("syntax", "syntax.py"):
        for allocator in "", "malloc":
            commands: dict[str, Command] = {
                "native": [python], "heapsake": [*record(), python], "memray": memray,
                "memray --native": [*memray, "--native"]}
            native, *traced = best_of(
                bench.rounds, {label: [f"PYTHONMALLOC={allocator}", *prefix, WORKLOADS / script]
                               for label, prefix in commands.items()},
                bench.folder / "memray").values()
            ours, theirs, with_native = (cost.wall / native.wall for cost in traced)
            added, what = added_fraction(ours, theirs), f"{name} with PYTHONMALLOC={allocator}"
            cells: list[str | float] = [ours, theirs, added]
            if name == "python":
                cells[0] = bench.at_most(MOST_OF_NATIVE, ours, f"wall time on {what}")
                cells[2] = bench.at_most(MOST_OF_MEMRAY, added, f"added time on {what}")
            row(name, allocator or "unset", native.wall, *cells, with_native)

"""The workloads, and the tools that are put in front of them."""
from pathlib import Path

from harness.bench import WORKLOADS, Bench
from harness.timing import Command, measure

REAL_PROGRAMS: dict[str, Command] = {
    "python": ["/usr/bin/python3", WORKLOADS / "documents.py"],
    "sqlite": ["sqlite3", ":memory:", f".read {WORKLOADS / 'orders.sql'}"],
    "perl": ["perl", WORKLOADS / "words.pl"],
    "jq": ["jq", "-n", "-f", WORKLOADS / "groups.jq"],
    "clang": ["clang++", "-O1", "-fintegrated-cc1", "-c", WORKLOADS / "templates.cpp",
              "-o", "/dev/null"],
}
# These are compiled: a file of bench/workloads, and its arguments.
OWN_PROGRAMS = {"churn-1": ["churn", "1", "10000000"], "churn-2": ["churn", "2", "10000000"],
                "c++": ["sessions"], "rust": ["formulas"]}
NAMES = [*OWN_PROGRAMS, *REAL_PROGRAMS]


def record(*options: str) -> Command:
    return ["heapsake", "record", *options, "-o", "{out}", "--"]


TOOLS: dict[str, Command] = {"heapsake": record(), "heaptrack": ["heaptrack", "-o", "{out}"]}


def command_of(bench: Bench, name: str) -> Command:
    if name in REAL_PROGRAMS:
        return REAL_PROGRAMS[name]
    program, *arguments = OWN_PROGRAMS[name]
    return [bench.compile(program), *arguments]


def trace_of(bench: Bench, name: str, tool: str) -> Path:
    """The workload's trace: recorded now, unless an earlier table did so."""
    folder = bench.folder / "traces" / name / tool
    if not folder.exists():
        measure([*TOOLS[tool], *command_of(bench, name)], folder)
    trace, = folder.iterdir()
    return trace

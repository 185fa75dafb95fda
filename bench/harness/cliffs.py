"""Inputs whose cost could outgrow their size, each at one size and at ten times that."""
import math
from collections.abc import Callable
from typing import NamedTuple

from harness.bench import WORKLOADS, Bench, headings, row
from harness.timing import Command, measure, peak_rss
from harness.workloads import record

MIB = 1 << 20
SCALE = 10
# Tables that are ten times as large fit the caches less well. A quadratic cost grows 100 times.
TIME_GROWTH_MAX = 1.5 * SCALE

Program = Callable[[Bench, int], Command]


class Case(NamedTuple):
    name: str
    size: int  # the smaller one
    command: Program  # what is measured, at a size
    # The most CPU time at the larger size, as a multiple of that of `report` on the same trace.
    report_times: float = math.inf


def children(_: Bench, count: int) -> Command:
    return ["perl", WORKLOADS / "children.pl", "50000", str(count)]


def owners(bench: Bench, count: int) -> Command:
    return [bench.compile("many_owners"), str(count), str(3 * count)]


def stacks(bench: Bench, count: int) -> Command:
    return [bench.compile("many_stacks", "-O0"), str(count)]


def recursion(bench: Bench, depth: int) -> Command:
    return [bench.compile("deep", "-O0"), str(depth)]


def nesting(_: Bench, depth: int) -> Command:
    return ["/usr/bin/python3", WORKLOADS / "nested.py", str(depth)]


def recording(program: Program) -> Program:
    return lambda bench, size: [*record(), *program(bench, size)]


def reading(program: Program, command: str, *options: str) -> Program:
    """A command of heapsake's on the program's trace, which is recorded once for each size."""
    def at_size(bench: Bench, size: int) -> Command:
        folder = bench.folder / "traces" / f"{program.__name__}-{size}"
        if not folder.exists():
            measure([*record(), *program(bench, size)], folder)
        return ["heapsake", command, folder / "trace", *options]
    return at_size


CASES = [
    Case("`record`, by the depth of a recursion", 20_000, recording(recursion)),
    Case("`record`, by the nesting in `json.loads`", 12_000, recording(nesting)),
    Case("`report`, by the same", 12_000, reading(nesting, "report")),
    Case("`report --html`, by children of a large perl", 10,
         reading(children, "report", "--html", "{out}"), report_times=4),
    Case("`report`, by owners, with three phases for each", 800, reading(owners, "report")),
    Case("`report --html`, by the same", 800, reading(owners, "report", "--html", "{out}")),
    Case("folded export, by stacks", 100_000, reading(stacks, "export", "--format", "folded"),
         report_times=4),
    Case("pprof export, by stacks", 20_000,
         reading(stacks, "export", "--format", "pprof", "-o", "{out}")),
    Case("massif export, by stacks", 20_000, reading(stacks, "export", "--format", "massif")),
]


def cpu_seconds(bench: Bench, command: Command) -> float:
    return min(measure(command, bench.folder / "cliff").cpu for _ in range(min(bench.rounds, 2)))


def table(bench: Bench) -> None:
    headings("case", "size", "CPU s", f"at {SCALE} times the size", "growth", "peak RSS MiB",
             f"at {SCALE} times the size", "growth", "of `report`'s time")
    for case in CASES:
        commands = [case.command(bench, size) for size in (case.size, SCALE * case.size)]
        small_s, large_s = (cpu_seconds(bench, command) for command in commands)
        small, large = (peak_rss(command, bench.folder / "cliff") / MIB for command in commands)
        beside_report = ""
        if case.report_times < math.inf:
            report_s = cpu_seconds(bench, ["heapsake", "report", commands[1][2]])
            beside_report = bench.at_most(case.report_times, large_s / report_s,
                                          f"the time of {case.name}, over report's", 1)
        row(case.name, case.size, small_s, large_s,
            bench.at_most(TIME_GROWTH_MAX, large_s / small_s, f"the growth in time of {case.name}",
                          1),
            round(small), round(large),
            bench.at_most(SCALE, large / small, f"the growth in memory of {case.name}", 1),
            beside_report)

"""The time that tracing adds to a program."""
import shutil
from pathlib import Path

from harness.bench import Bench, added_fraction, geometric_mean, headings, row
from harness.timing import Command, best_of
from harness.workloads import REAL_PROGRAMS, TOOLS, command_of, record


def exact(bench: Bench) -> None:
    headings("workload", "native s", "heapsake wall", "heaptrack wall", "added, of heaptrack's",
             "heapsake CPU", "heaptrack CPU", "added, of heaptrack's")
    walls, cpus = [], []
    for name in bench.workloads:
        command = command_of(bench, name)
        commands = {"native": command, **{tool: [*TOOLS[tool], *command] for tool in TOOLS}}
        native, *traced = best_of(bench.rounds, commands, bench.folder / "traces" / name).values()
        wall = [cost.wall / native.wall for cost in traced]
        cpu = [cost.cpu / native.cpu for cost in traced]
        walls.append(added_fraction(*wall))
        cpus.append(added_fraction(*cpu))
        row(name, native.wall, *wall, bench.at_most(1 / 7, walls[-1], f"added wall time on {name}"),
            *cpu, cpus[-1])
    row("geometric mean", "", "", "",
        bench.at_most(1 / 10, geometric_mean(walls), "mean added wall time"), "", "",
        bench.at_most(1 / 5, geometric_mean(cpus), "mean added CPU time"))


def modes(bench: Bench) -> None:
    limits = {"--no-stacks": 1.05, "--sample 512KiB": 1.03}
    headings("workload", *(f"`{mode}` wall" for mode in limits))
    for name in (name for name in bench.workloads if name in REAL_PROGRAMS):
        command = command_of(bench, name)
        commands = {mode: [*record(*mode.split()), *command] for mode in limits}
        costs = best_of(bench.rounds, {"native": command, **commands}, bench.folder / "modes")
        row(name, *(bench.at_most(limit, costs[mode].wall / costs["native"].wall,
                                  f"{mode} on {name}") for mode, limit in limits.items()))


def start_up(bench: Bench) -> None:
    shim = Path(shutil.which("heapsake") or "").with_name("libheapsake.so")
    prefixes: dict[str, Command] = {
        "native": [], "bare preload": [f"LD_PRELOAD={shim}", "HEAPSAKE_OUTPUT={out}"], **TOOLS}
    costs = best_of(4 * bench.rounds,
                    {label: [*prefix, "/bin/true"] for label, prefix in prefixes.items()},
                    bench.folder / "start-up")
    added = {label: (cost.wall - costs["native"].wall) * 1000 for label, cost in costs.items()}
    headings("in front of `/bin/true`", "added ms")
    row("a bare preload", bench.at_most(3, added["bare preload"], "a preload's start-up", 1))
    row("`heapsake record`", bench.at_most(30, added["heapsake"], "record's start-up", 1))
    row("heaptrack", f"{added['heaptrack']:.1f}")

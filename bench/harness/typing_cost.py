"""What types cost: each program beside a copy of it that has no debug info."""
import json
import shutil
import subprocess
from pathlib import Path

from harness.analysis import report_of
from harness.bench import WORKLOADS, Bench, headings, row
from harness.timing import Command, best_of

BLOCKS = 3_000_000
OPTIONS: list[list[str]] = [[], ["--scan"]]


def without_debug_info(bench: Bench, program: Path) -> Path:
    # With its build-id, the copy would still find a debug file that is installed.
    copy = bench.folder / f"{program.name}-bare"
    subprocess.run(["objcopy", "--strip-debug", "--remove-section=.note.gnu.build-id",
                    "--remove-section=.gnu_debuglink", program, copy], check=True)
    return copy


def typed_share(trace: Path) -> float:
    checkpoint = json.loads(report_of(trace))["processes"][0]["checkpoints"][0]
    unknown = sum(each["blocks"] for each in checkpoint["types"] if each["type"] is None)
    return 1 - float(unknown / checkpoint["live_blocks"])


def analysis(bench: Bench) -> None:
    typed = bench.compile("big_heap")
    programs = {"typed": typed, "bare": without_debug_info(bench, typed)}
    traces = {label: bench.folder / f"{label}.trace" for label in programs}
    headings("heap", "blocks typed", "analysis s", "with no types s", "ratio")
    for shape in "list", "tree", "graph":
        for label, program in programs.items():
            subprocess.run(["heapsake", "record", "--scan", "-o", traces[label], "--", program,
                            shape, str(BLOCKS)], check=True, stdout=subprocess.DEVNULL)
        if typed_share(traces["bare"]):
            raise RuntimeError("the heap that stands for no types has some")
        ours, bare = best_of(bench.rounds, {label: ["heapsake", "report", trace]
                                            for label, trace in traces.items()},
                             bench.folder / "report").values()
        row(shape, f"{typed_share(traces['typed']):.0%}", ours.wall, bare.wall,
            bench.at_most(1.2, ours.wall / bare.wall, f"the analysis of a typed {shape}"))


def recording(bench: Bench) -> None:
    typed = Path(shutil.which("python3-dbg") or "python3-dbg").resolve()
    commands: dict[str, Command] = {}
    for label, program in ("typed", typed), ("bare", without_debug_info(bench, typed)):
        for options in OPTIONS:
            commands[label + "".join(options)] = [
                "heapsake", "record", *options, "-o", "{out}", "--", program,
                WORKLOADS / "imports.py"]
    plain, scan, bare_plain, bare_scan = best_of(bench.rounds, commands,
                                                 bench.folder / "record").values()
    # Debug info also names the frames, with or without a scan. That part is taken off.
    seconds = scan.wall - plain.wall - (bare_scan.wall - bare_plain.wall)
    size = (scan.output_bytes - plain.output_bytes
            - (bare_scan.output_bytes - bare_plain.output_bytes))
    headings("program", "`record --scan` s", "of which types", "trace KB", "of which types")
    row("python3-dbg", scan.wall, bench.at_most(1, seconds, "the time to record types"),
        scan.output_bytes // 1000, bench.at_most(50, size / 1000, "the KB of types", 0))


def table(bench: Bench) -> None:
    analysis(bench)
    print()
    recording(bench)

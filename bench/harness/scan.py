"""The search for sentinels, beside memcpy over the same bytes."""
import platform
import subprocess

from harness.bench import SOURCE, Bench, headings, row


def table(bench: Bench) -> None:
    shim = SOURCE / "shim"
    machine = shim / "arch" / platform.machine()
    program = bench.compile("search_rate", "-D_GNU_SOURCE", "-I", shim, "-I", machine,
                            shim / "scan/search.c", shim / "scan" / machine.name / "search.c")
    headings("memory", "patterns", "memcpy GB/s", "search GB/s", "time, of memcpy's",
             "portable GB/s")
    for kind in "text", "random":
        for patterns in 1, 16:
            output = subprocess.run([program, kind, str(patterns), str(bench.rounds)], check=True,
                                    stdout=subprocess.PIPE).stdout
            copy, search, portable = map(float, output.split())
            row(kind, patterns, f"{copy:.1f}", f"{search:.1f}",
                bench.at_most(2, copy / search, f"the search of {kind} for {patterns}"),
                f"{portable:.1f}")

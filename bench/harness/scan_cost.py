"""What `--scan` adds to a recording, beside what LeakSanitizer adds to the program."""
import subprocess

from harness.bench import Bench, headings, row
from harness.timing import best_of
from harness.workloads import REAL_PROGRAMS, record


def table(bench: Bench) -> None:
    # These programs are the system's own, so LeakSanitizer cannot be linked into them.
    library = subprocess.run(["cc", "-print-file-name=liblsan.so"], check=True, text=True,
                             stdout=subprocess.PIPE).stdout.strip()
    starter = bench.compile("start_sanitizer", "-shared", "-fPIC")
    sanitizer = [f"LD_PRELOAD={library}:{starter}", "LSAN_OPTIONS=exitcode=0:symbolize=0"]
    folder = bench.folder / "scan-cost"
    headings("workload", "native s", "`record` wall", "`record --scan` wall", "added by the scan",
             "LeakSanitizer wall, preloaded")
    for name in (name for name in bench.workloads if name in REAL_PROGRAMS):
        command = REAL_PROGRAMS[name]
        native, plain, scan = (cost.wall for cost in best_of(min(bench.rounds, 3), {
            "native": command, "record": [*record(), *command],
            "scan": [*record("--scan"), *command]}, folder).values())
        peer, = best_of(1, {"sanitizer": [*sanitizer, *command]}, folder).values()
        row(name, native, plain / native, scan / native,
            bench.at_most(0.1, (scan - plain) / native, f"what the scan adds to {name}"),
            peer.wall / native)

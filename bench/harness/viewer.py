"""How soon the viewer has its page, and answers each kind of filter, on the python workload."""
import subprocess
import time
import urllib.request
from pathlib import Path

from harness.bench import Bench, headings, row
from harness.timing import best_of, least_of_each
from harness.workloads import trace_of

FILTERS = ["size=64..", "live=peak", "allocated=0.5s..1s&lifetime=1ms..", "under=scan_once&hide=Py",
           "window=1s..1.1s"]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def seconds_to_get(url: str, start: float) -> float:
    with DIRECT.open(url) as answer:
        answer.read()
    return time.monotonic() - start


def visit(trace: Path) -> list[float]:
    start = time.monotonic()
    with subprocess.Popen(["heapsake", "view", trace], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().rpartition(" ")[2].strip()
            return [seconds_to_get(url, start),
                    *(seconds_to_get(f"{url}view?{query}", time.monotonic()) for query in FILTERS)]
        finally:
            server.terminate()


def table(bench: Bench) -> None:
    trace = trace_of(bench, "python", "heapsake")
    report = best_of(bench.rounds, {"report": ["heapsake", "report", trace]},
                     bench.folder / "report")["report"].wall
    opening, *answers = least_of_each(visit(trace) for _ in range(bench.rounds))
    headings("step", "s", "of `report`'s time")
    row("from the command to the page", opening,
        bench.at_most(2, opening / report, "the viewer's opening"))
    for query, seconds in zip(FILTERS, answers):
        row(f"`{query}`", bench.at_most(1, seconds, f"the answer to {query}"), seconds / report)

"""The page's Findings: in a real browser, and for traces that cannot simply be read again."""
import concurrent.futures
import json
import os
import re
import subprocess
import threading

import pytest

from explaining import explained, of_kind
from page_cases import page_tests
from pythons import SYSTEM_PYTHON
from resident import shapes
from support import (HEAPSAKE, SOURCE, command_line, heapsake, only, program, record, report, run,
                     started, wait_until)
from viewer import embedded, fetch, serving, view

SEARCH = SOURCE / "examples" / "search"


def keeper():
    return program("explain/keeper.c")


def record_all(folder):
    service = program(SEARCH / "main.cpp", SEARCH / "handlers.cpp", SEARCH / "index.cpp", "-O2",
                      compiler="g++")
    for name, options, *command in [
        ("search", ["--scan"], service),
        ("fragmented", ["--scan"], shapes(), "interleaved"),
        ("family", ["--scan"], keeper(), "leaking"),
        ("cleared", ["--scan"], keeper(), "cleared"),
        ("thinned", ["--scan"], keeper(), "thinned"),
        ("unseen", ["--sample", "1024"], keeper(), "thinned"),
        ("python", ["--scan"], SYSTEM_PYTHON, SOURCE / "examples/features/grow.py"),
        ("unjoined", [], program("resident/resources.c"), "unjoined"),
        ("many", ["--scan"], program("explain/many_leaks.c"), "many"),
        ("killed", [], keeper(), "killed"),
        ("sampled", ["--sample", "4096"], keeper(), "keep"),
        ("stackless", ["--no-stacks"], keeper(), "keep"),
        ("gone", [], keeper(), "keep"),
        ("idle", [], "true"),
    ]:
        record(folder / name, *command, options=options, status=None if name == "killed" else 0)
        yield folder / name


def make_traces(folder):
    return {path.name: {"path": path, "location": str(path), "explain": explained(path),
                        "screen": heapsake("explain", path).stdout} for path in record_all(folder)}


errors, test_page = page_tests(["page-findings.js"], make_traces)


def findings_at(url):
    status, body = fetch(f"{url}findings")
    assert status == 200
    return json.loads(body)


def texts(document):
    return [finding["text"] for finding in document["findings"]]


def test_a_trace_from_a_pipe(trace):
    record(trace, keeper(), "leaking", options=["--scan"])
    pipe = trace.parent / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=pipe.write_bytes, args=[trace.read_bytes()], daemon=True)
    writer.start()
    with serving(pipe) as url:
        document = findings_at(url)
    assert texts(document) == texts(explained(trace)) != []
    assert all(finding["command"].split()[2] == "TRACE" for finding in document["findings"])


def test_a_pipe_that_cannot_be_copied_has_all_but_the_findings(trace):
    record(trace, keeper(), "keep")
    page = run("sh", "-c", 'cat "$1" | TMPDIR=/nonexistent "$0" report - --html -', HEAPSAKE, trace)
    assert "can be read only once" in embedded(page.stdout, "findings")["error"]
    assert embedded(page.stdout, "views")["views"][0]["totals"]["allocations"] == only(
        report(trace)["processes"])["totals"]["allocations"]


def test_the_findings_of_python_have_their_stacks(trace):
    """The page's replay folds Python's stacks as it goes, and so numbers them differently."""
    record(trace, SYSTEM_PYTHON, SOURCE / "examples/features/grow.py", options=["--scan"])
    with serving(trace) as url:
        findings, code = findings_at(url)["findings"], embedded(fetch(url)[1], "run")
    placed = [finding for finding in findings if "grow.py" in (finding["line"] or "")]
    assert placed
    for finding in placed:
        stack, places = finding["site"]["stack"], []
        while stack > 1:
            frame = code["frames"][code["stacks"]["frame"][stack]]
            places += [code["locations"][location]["place"] for location in frame]
            stack = code["stacks"]["parent"][stack]
        assert re.search(r"grow\.py:\d+", finding["line"])[0] in places


@pytest.mark.parametrize("change, message", [
    (lambda trace: record(trace, keeper(), "leaking"), "has changed since"),
    (lambda trace: os.truncate(trace, 20), "has changed since"),
    (lambda trace: trace.write_text("something else"), "is not a heapsake trace"),
], ids=["recorded again", "cut", "overwritten"])
def test_a_trace_that_has_changed(trace, change, message):
    record(trace, keeper(), "keep")
    allocations = only(report(trace)["processes"])["totals"]["allocations"]
    with serving(trace) as url:
        change(trace)
        assert message in findings_at(url)["error"]
        assert view(url)["totals"]["allocations"] == allocations


def test_the_page_works_while_the_findings_are_made(trace):
    record(trace, keeper(), "keep")
    with serving(trace) as url, concurrent.futures.ThreadPoolExecutor() as pool:
        trace.unlink()
        os.mkfifo(trace)
        findings = pool.submit(findings_at, url)
        with trace.open("wb"):  # The server now waits for the trace's first bytes.
            assert view(url, {"size": "1.."})["totals"]["allocations"] > 0
            assert not findings.done()
        assert "error" in findings.result()


def test_a_trace_that_has_grown(trace):
    with started(*command_line("record", "--scan", "-o", trace, "--", keeper(), "waiting"),
                 stdin=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == "waiting\n"
        wait_until(lambda: any(process["totals"]["allocations"] >= 64
                               for process in report(trace)["processes"]))
        with serving(trace) as url:
            recorder.communicate("\n")
            document = findings_at(url)
    assert document["has_grown"] and texts(document) == texts(explained(trace))
    # The page has neither the checkpoint at exit, nor the stack of the last leak.
    last = only(leak for leak in of_kind(document, "leak") if leak["bytes"] == 300000)
    assert last["line"].startswith("lose at") and not {"site", "checkpoint_ns"} & set(last)

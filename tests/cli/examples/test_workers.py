"""examples/workers: its five lines agree with Valgrind and the kernel, and a failure shows."""
import json
import os
import re
import signal
from pathlib import Path

import pytest

from support import BUILD, SOURCE, program, run, started, traced

WORKERS = BUILD / "examples" / "workers" / "workers"
EXAMPLE = SOURCE / "examples" / "workers"
FIGURES = ["RssOnStart", "RssOnEnd", "HeapOnStart", "HeapOnEnd", "PeakProcessRss"]
MIB = 1 << 20
modes = pytest.mark.parametrize("mode", [[], ["--processes"]], ids=["threads", "processes"])


def measure(*arguments, **options):
    return run(EXAMPLE / "measure", *arguments, env={"HEAPSAKE_BUILD_DIR": BUILD}, **options)


def figures(mode, *arguments):
    name = "WorkerProcess" if mode else "WorkerThread"
    pattern = "".join(rf"{name}{figure}\(MemoryUse\): (\d+)\n" for figure in FIGURES)
    return dict(zip(FIGURES, map(int, re.fullmatch(pattern, measure(*mode, *arguments).stdout)
                                 .groups())))


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    path = tmp_path_factory.mktemp("workers") / "records.json"
    path.write_text(json.dumps([{"name": f"n{i}", "values": [i, str(i)]} for i in range(500)]))
    return path


@pytest.fixture(scope="module")
def job_bytes(records):
    """What one job keeps, by Valgrind's count."""
    flags = run("pkg-config", "--cflags", "--libs", "json-c").stdout.split()
    one_job = program("results/one_job.c", EXAMPLE / "job.c", "-I", SOURCE / "examples", *flags)
    summary = run("valgrind", "--leak-check=no", one_job, records).stderr
    return int(re.search(r"in use at exit: ([\d,]+) bytes", summary)[1].replace(",", ""))


@modes
def test_the_heap_grows_by_what_a_job_keeps(mode, records, job_bytes):
    found = figures(mode, records)
    assert found["HeapOnEnd"] - found["HeapOnStart"] == job_bytes > records.stat().st_size
    # A thread needs a small block for its thread-local storage, and a fork needs nothing.
    assert found["HeapOnStart"] == 0 if mode else 0 < found["HeapOnStart"] < 1024


@modes
def test_rss_agrees_with_the_kernel_on_an_untraced_run(mode):
    found = figures(mode)
    peak = int(run(program("results/peak_rss.c"), WORKERS, *mode).stdout)
    # The rest is the shim's buffers, and the texts, which the workers need not hold all at once.
    assert found["PeakProcessRss"] == pytest.approx(peak, rel=0.15)
    assert found["RssOnEnd"] == pytest.approx(peak if mode else peak / 3, rel=0.15)
    assert found["RssOnStart"] < 4 * MIB < found["HeapOnEnd"] < found["RssOnEnd"]


@modes
def test_three_workers_hold_together_and_free_all(mode):
    first, *others = traced(WORKERS, *mode, "--records", 10)["processes"]
    assert (len(first["threads"]), len(others)) == ((1, 3) if mode else (4, 0))
    assert [(phase["path"], phase["counters"]["workers"]["end"]) for phase in first["phases"]] == [
        ("start", 3), ("work", 3), ("stop", 3)]
    for process in first, *others:
        assert process["warnings"] == []
        assert process["phases"][-1]["end_bytes"] == process["phases"][0]["end_bytes"]


def test_growth_is_never_below_zero():
    def phase(path):
        return {"path": path, "start_bytes": 900, "end_bytes": 300, "start_rss_bytes": 9000,
                "end_rss_bytes": 3000, "counters": {"workers": {"end": 3}}}
    shrunk = {"labels": {"name": "W"}, "phases": [phase("start"), phase("work")],
              "totals": {"inherited_bytes": 0, "peak_rss_bytes": 9000}}
    command = "jq", "--raw-output", "--from-file", EXAMPLE / "costs.jq"
    output = run(*command, input=json.dumps({"complete": True, "processes": [shrunk]})).stdout
    assert re.findall(r": (.*)", output) == ["0", "0", "0", "0", "9000"]

    cut = {"complete": False, "incomplete_reasons": ["it is cut"], "processes": [shrunk]}
    refused = run(*command, input=json.dumps(cut), status=5)
    assert refused.stdout == "" and "incomplete: it is cut" in refused.stderr


@modes
@pytest.mark.parametrize("text", ['[{"name": "a"}, {"na', '[{"id": 1}]', '{"name": "a"}'])
def test_one_worker_fails(mode, text, records, tmp_path):
    (tmp_path / "bad.json").write_text(text)
    result = measure(*mode, records, tmp_path / "bad.json", records, status=1)
    assert result.stdout == ""
    assert "bad.json is not a readable JSON list" in result.stderr
    assert re.findall(r"worker (\d) did not reach the end", result.stderr) == ["2"]


def test_one_worker_is_killed(records, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with started(WORKERS, "--processes", records, records, tmp_path / "pipe") as workers:
        # open() returns once the third worker has opened the pipe, which then blocks reading it.
        with open(tmp_path / "pipe", "w"):
            children = Path(f"/proc/{workers.pid}/task/{workers.pid}/children").read_text()
            os.kill(int(children.split()[2]), signal.SIGKILL)
            assert workers.communicate(timeout=60)[1] == "workers: worker 3 did not reach the end\n"
    assert workers.returncode == 1


@pytest.mark.parametrize("arguments, complaint", [
    (["--records", "-1"], "--records is a whole number"),
    (["--records", "10x"], "--records is a whole number"),
    (["a", "b", "c", "d"], "more files than the 3 workers"),
    (["--fast"], "see --help"),
])
def test_wrong_usage(arguments, complaint):
    assert complaint in run(WORKERS, *arguments, status=2).stderr

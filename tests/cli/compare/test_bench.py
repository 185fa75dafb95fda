"""`heapsake bench`: what it runs, what it writes, and how it ends."""
import hashlib
import os
import pty
import signal

import pytest

from results_files import bench, compare, read_lines, steps
from support import HEAPSAKE, heapsake, only, program, read_terminal, started

pytestmark = pytest.mark.sanitized

# Counts the runs so far, this one included, into $n.
COUNT = "echo >>count; n=$(wc -l <count); "


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.mark.parametrize("suite, options, warmup, runs", [
    (None, [], 1, 5),
    (None, ["--warmup", 0, "--runs", 1], 0, 1),
    ({"warmup": 2, "runs": 3}, [], 2, 3),
    ({"warmup": 2, "runs": 3}, ["--warmup", 0], 0, 3),
    ({"warmup": 2, "runs": 3}, ["--runs", 1], 2, 1),
])
def test_warm_ups_run_first_and_are_not_kept(tmp_path, suite, options, warmup, runs):
    result = bench(tmp_path, "sh", "-c", COUNT + "echo $n", suite=suite, options=options)
    assert (tmp_path / "count").read_text().count("\n") == warmup + runs
    assert (result.metadata["warmup"], result.metadata["runs"]) == (warmup, runs)
    assert [(line["iteration"], line["output_sha256"]) for line in result.runs] == [
        (number, sha256(b"%d\n" % (warmup + number))) for number in range(1, runs + 1)]


@pytest.mark.parametrize("size", [0, 1, 65536, 200001])
def test_the_hash_is_of_stdout_alone(tmp_path, size):
    data = (bytes(range(256)) * 1000)[:size]
    (tmp_path / "data").write_bytes(data)
    result = bench(tmp_path, "sh", "-c", "cat data; echo noise >&2")
    assert only(result.runs)["output_sha256"] == sha256(data)
    assert result.stdout == "" and result.stderr.startswith("noise\nWrote 1 run to ")


def test_a_label_takes_the_place_of_stdout(tmp_path):
    command = steps("label:output_sha256:first", "label:output_sha256:last")
    result = bench(tmp_path, "sh", "-c", 'echo $$; "$@"; true', "sh", *command)
    assert only(result.runs)["output_sha256"] == "last"


def test_no_run_reads_stdin(tmp_path):
    assert only(bench(tmp_path, "cat", input="typed").runs)["output_sha256"] == sha256(b"")


def test_figures_and_repeated_phases(tmp_path):
    result = bench(tmp_path, *steps(
        "new:5", "begin:turn", "new:100", "counter:queue:7", "counter:rss_bytes:9" + "0" * 15,
        "begin:inner", "new:1000", "free", "end", "counter:queue:1", "end",
        "begin:turn", "new:30", "counter:queue:4", "end"))
    line = only(result.runs)
    turn, inner = line["phases"]
    assert (line["allocations"], line["peak_bytes"], line["unfreed_bytes"]) == (4, 1105, 135)
    assert (inner["phase"], inner["peak_bytes"]) == ("turn/inner", 1105)
    expected = {"phase": "turn", "occurrences": 2, "start_bytes": 5, "peak_bytes": 1105,
                "end_bytes": 135, "allocations": 3, "allocated_bytes": 1130, "frees": 1,
                "retained_bytes": 100, "unfreed_bytes": 130,
                "sampled_peak": {"rss_bytes": turn["peak_rss_bytes"], "queue": 7,
                                 "counter_rss_bytes": 9 * 10**15}}
    assert {key: turn[key] for key in expected} == expected


def test_the_option_chooses_the_allocator_over_the_suite(tmp_path, allocator):
    result = bench(tmp_path, "sh", "-c", "cat /proc/$$/maps >&2", suite={"allocator": "mimalloc"},
                   options=["--warmup", 0, "--runs", 1, "--allocator", allocator])
    assert result.metadata["allocator"] == allocator
    assert {name for name in ("mimalloc", "jemalloc") if f"/lib{name}" in result.stderr} == {
        allocator} - {"system"}


def test_process_picks_the_program_to_measure(tmp_path):
    other = program("results/steps.c", output="other")
    command = "sh", "-c", '"$0" new:900000; "$1" new:77; true', *steps(), other
    assert only(bench(tmp_path, *command).runs)["peak_bytes"] == 900000
    assert only(bench(tmp_path, *command, suite={"process": "other"}).runs)["peak_bytes"] == 77
    missing = bench(tmp_path, *command, options=["--process", "absent"], status=3)
    assert 'a warm-up failed: it has no process "absent"' in missing.stderr


def test_results_of_different_processes_give_no_verdict(tmp_path):
    other = program("results/steps.c", output="other")
    texts = []
    for size, ranking in (77, ["other", "sh", "steps"]), (900001, ["steps", "sh", "other"]):
        result = bench(tmp_path, "sh", "-c", f'"$0" new:{size}; "$1" new:900000; true', *steps(),
                       other)
        assert only(result.runs)["process_ranking"] == ranking
        texts.append((tmp_path / "results.jsonl").read_text())
    assert "some are of other and some of steps" in compare(
        tmp_path, *texts, "--max-increase", "peak_bytes=5", status=3).stdout


def test_a_bench_with_no_run_leaves_earlier_results_alone(tmp_path):
    earlier = bench(tmp_path, "true").runs
    result = bench(tmp_path, "false", status=3)
    assert "There is no run to write" in result.stderr and result.runs == earlier
    assert [path.name for path in tmp_path.iterdir()] == ["results.jsonl"]


@pytest.mark.parametrize("ending, reason", [
    ("exit 7", "it ended with status 7"),
    ("kill -KILL $$", "it ended with status 137"),
    ("sh -c 'kill -KILL $$'", "its trace is incomplete"),
    ('"$0" begin:work exit:4', "steps ended with status 4"),
    ('"$0" label:output_sha256:', "its label output_sha256 is empty"),
])
def test_a_failed_run_ends_the_bench_and_keeps_the_lines_so_far(tmp_path, scratch, ending, reason):
    result = bench(tmp_path, "sh", "-c", COUNT + f"[ $n -lt 4 ] || {ending}; true", *steps(),
                   options=[], status=3, env={"TMPDIR": scratch})
    assert f"run 3 failed: {reason}" in result.stderr
    assert [line["iteration"] for line in result.runs] == [1, 2]
    assert (tmp_path / "count").read_text().count("\n") == 4
    assert list(scratch.iterdir()) == []
    path = tmp_path / "results.jsonl"
    assert "did not finish: it has 2 of its 5 runs" in heapsake("compare", path, path,
                                                                status=2).stderr


def test_a_later_command_that_cannot_start_keeps_the_lines_so_far(tmp_path):
    result = bench(tmp_path, "{name}", status=3,
                   suite={"parameters": [{"name": "true"}, {"name": "./absent"}]})
    assert "./absent: No such file" in result.stderr
    assert [line["name"] for line in result.runs] == ["true"]


def test_a_program_that_is_not_traced_gives_no_figures(tmp_path):
    result = bench(tmp_path, program("results/steps.c", "-static"), "new:100", status=3)
    assert "its trace is incomplete" in result.stderr and result.runs == []


@pytest.mark.parametrize("command, status", [("true", 0), ("./absent", 2)])
def test_nothing_is_left_in_tmpdir(tmp_path, scratch, command, status):
    bench(tmp_path, command, env={"TMPDIR": scratch}, status=status)
    assert list(scratch.iterdir()) == []
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        *([] if status else ["results.jsonl"]), "scratch"]


@pytest.mark.parametrize("on_signal", ["-", "'exit 0'"], ids=["dies", "ends well"])
def test_an_interrupted_run_is_not_kept(tmp_path, scratch, on_signal):
    script = (COUNT + f"[ $n -eq 2 ] || exit 0; trap {on_signal} TERM; echo waiting >&2; "
              "while :; do sleep 0.02; done")
    with started(HEAPSAKE, "bench", "--warmup", 0, "-o", "out", "--", "sh", "-c", script,
                 cwd=tmp_path, env={"TMPDIR": scratch}) as process:
        assert process.stderr.readline() == "waiting\n"
        process.send_signal(signal.SIGTERM)
        assert "run 2 failed: the bench was interrupted" in process.communicate(timeout=60)[1]
    assert process.returncode == 3
    assert len(read_lines(tmp_path / "out")) == 2
    assert list(scratch.iterdir()) == []


def test_an_interrupt_between_runs_cleans_up(tmp_path, scratch):
    # A line of this many phases is longer than the pipe, so the bench waits in the middle of it.
    command = steps(*(word for i in range(1000) for word in (f"begin:p{i}", "end")))
    with started(HEAPSAKE, "bench", "--warmup", 0, "-o", "/dev/stdout", "--", *command,
                 env={"TMPDIR": scratch}) as process:
        assert process.stdout.readline() and process.stdout.read(1) == "{"
        process.send_signal(signal.SIGTERM)
        assert process.stdout.read().count("\n") == 1
        assert "run 2 failed: the bench was interrupted" in process.stderr.read()
        assert process.wait() == 3
    assert list(scratch.iterdir()) == []


def test_progress_is_one_line_on_a_terminal(tmp_path):
    suite = {"parameters": [{"size": 1}, {"size": 2}], "warmup": 1, "runs": 1}
    ours, theirs = pty.openpty()
    bench(tmp_path, "true", "{size}", suite=suite, options=[], stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = read_terminal(ours)
    lines = ["1 of 4: a warm-up with size=1", "2 of 4: run 1 with size=1",
             "3 of 4: a warm-up with size=2", "4 of 4: run 1 with size=2", ""]
    summary = f"Wrote 2 runs to {tmp_path}/results.jsonl."
    assert shown == "".join(f"\r{line}\033[K" for line in lines) + summary + "\r\n"
    assert bench(tmp_path, "true", "{size}", suite=suite, options=[]).stderr == summary + "\n"


@pytest.mark.parametrize("arguments, complaint", [
    ("-- true", "needs a file for its results"),
    ("-o out", "needs a command"),
    ("-o out true", 'put -- before the command "true"'),
    ("-o out --runs 0 -- true", "at least one run"),
    ("-o out --warmup some -- true", '--warmup takes a whole number, not "some"'),
    ("-o out --suite absent.json -- true", "cannot open absent.json"),
    ("-o absent/out -- true", "cannot write absent/out"),
    ("-o /dev/full -- true", "cannot write /dev/full"),
])
def test_wrong_usage_leaves_earlier_results_alone(tmp_path, arguments, complaint):
    (tmp_path / "out").write_text("earlier")
    assert complaint in heapsake("bench", *arguments.split(), cwd=tmp_path, status=2).stderr
    assert (tmp_path / "out").read_text() == "earlier"

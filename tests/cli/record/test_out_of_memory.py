"""What the commands say of a process that was killed, by the real OOM killer or otherwise."""
import contextlib
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from export_readers import trace_events
from gate import FAIL, check, policy, why_no_verdict
from hazards import preloaded
from support import (command_line, heapsake, only, phase, pick, program, record, report, run,
                     started, unwrapped, wait_until)

LIMIT_BYTES = 48 << 20
KILLED = 128 + signal.SIGKILL
READINGS = ["peak_rss_bytes", "end_rss_bytes", "tracer_bytes", "stack_table_bytes", "wall_us",
            "cpu_us"]


def own_memory_cgroup():
    """Its folder, and the files that limit a child's memory and its swap."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers == "memory":
            return (Path(f"/sys/fs/cgroup/memory{path}"), "memory.limit_in_bytes",
                    "memory.swappiness")
    return Path(f"/sys/fs/cgroup{path}"), "memory.max", "memory.swap.max"


@pytest.fixture
def confined():
    """The words that run a command in a small cgroup, inside the one that the tests are in."""
    parent, limit, swap = own_memory_cgroup()
    folder = parent / f"heapsake-test-{os.getpid()}"
    with contextlib.ExitStack() as cleanup:
        try:
            folder.mkdir()
            cleanup.callback(folder.rmdir)
            (folder / limit).write_text(str(LIMIT_BYTES))
        except OSError as error:
            pytest.skip(f"cannot make a memory cgroup: {error}")
        if (folder / swap).exists():
            (folder / swap).write_text("0")
        cleanup.callback(wait_until, lambda: not (folder / "cgroup.procs").read_text())
        yield ["sh", "-c", 'echo $$ >"$0" && exec "$@"', folder / "cgroup.procs"]


def hoarder_in(trace):
    return only(process for process in report(trace)["processes"] if process["checkpoints"])


def assert_leads_with_the_end(trace):
    live = hoarder_in(trace)["live_at_end"]
    assert pick(live, "phase", "checkpoint") == ("serve", "serving")
    assert live["sites"][0]["bytes"] > 0.95 * live["bytes"] > LIMIT_BYTES / 2
    text = heapsake("report", trace).stdout
    order = ["Live at the end", "open_sessions(int) at hoarder.cpp",
             "What holds the most at serving", ".sessions", "peak heap"]
    assert sorted(order, key=text.index) == order and "the most at indexed" not in text
    lines = heapsake("explain", trace).stdout.splitlines()
    assert lines[1].startswith("Live at the end") and "service.sessions" in lines[2]
    process = only(each for each in json.loads(heapsake("explain", trace, "--json").stdout)[
        "processes"] if "live_at_end" in each)
    assert process["live_at_end"]["holders"][0]["member"] == "service.sessions"
    return unwrapped(text)


def test_the_oom_killer_is_named(confined, trace):
    record(trace, *confined, program("hoarder.cpp"), status=KILLED)
    process = hoarder_in(trace)
    assert pick(process, "oom_killed", "ended_by", "signal") == (True, "signal", 9)
    assert process["live_at_end"]["bytes"] < LIMIT_BYTES
    assert "killed by the OOM killer" in assert_leads_with_the_end(trace)
    assert "killed by the OOM killer" in heapsake("explain", trace).stdout
    assert "OOM killer" in why_no_verdict("--max-peak", "1GiB", trace)


def test_a_child_that_was_its_victim_comes_first(confined, trace):
    record(trace, "sh", "-c", '"$@"; true', "sh", *confined, program("hoarder.cpp"))
    assert [process.get("oom_killed", False) for process in report(trace)["processes"]].count(
        True) == 1
    assert "killed by the OOM killer" in heapsake("explain", trace).stdout.splitlines()[0]


def test_an_earlier_victim_in_its_cgroup_is_no_evidence(confined, trace):
    script = '"$0"; sleep 0.5; kill -9 $$'
    record(trace, *confined, "sh", "-c", script, program("hoarder.cpp"), status=KILLED)
    victim = only(process for process in report(trace)["processes"] if "oom_killed" in process)
    assert victim["checkpoints"]


def test_record_dies_with_it(confined, trace):
    with started(*command_line("record", "-o", trace, "--", *confined, program("hoarder.cpp"),
                               "wait"), stdin=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == "waiting\n"
        recorder.kill()
        assert recorder.communicate("\n")[0] == ""
    text = assert_leads_with_the_end(trace)
    assert "OOM" not in text and "unknown CPU" in text
    assert re.search(r"peak RSS at least [\d.]+ MiB; unknown at the end", text)
    assert hoarder_in(trace)["totals"]["unknown_figures"] == READINGS


def test_any_other_kill_is_signal_9_and_has_records_last_reading(trace):
    record(trace, program("hoarder.cpp"), status=KILLED)
    text = assert_leads_with_the_end(trace)
    assert "killed by signal 9" in text and "OOM" not in text
    totals = hoarder_in(trace)["totals"]
    assert totals["unknown_figures"] == ["tracer_bytes", "stack_table_bytes"]
    assert totals["cpu_us"] > 0 and totals["wall_us"] > 100000


def test_lost_blocks_are_live_at_the_end_too(trace):
    record(trace, program("hoarder.cpp"), "lose", status=KILLED)
    assert "lost blocks, as from lose_sessions" in heapsake("explain", trace).stdout.splitlines()[2]
    assert "blocks was lost at the last checkpoint" in heapsake("report", trace).stdout


def test_a_capped_trace_keeps_the_evidence(confined, trace):
    record(trace, *confined, program("hoarder.cpp"), options=["--max-size", "2MiB"], status=KILLED)
    assert "killed by the OOM killer" in assert_leads_with_the_end(trace)


@pytest.fixture
def unread(trace):
    run("sh", "-c", "kill -9 $$", env=preloaded(trace), status=-signal.SIGKILL)
    return trace


def test_what_was_never_read_is_unknown(unread):
    text = unwrapped(heapsake("report", unread).stdout)
    assert "peak RSS unknown" in text and "unknown CPU" in text
    assert "its RSS at an unknown size" in heapsake("explain", unread).stdout
    totals = only(report(unread)["processes"])["totals"]
    assert totals["unknown_figures"] == READINGS
    assert pick(totals, "peak_rss_bytes", "cpu_us") == (0, 0)  # numbers, as scripts expect
    otlp = heapsake("export", unread, "--format", "otlp").stdout
    assert "heapsake.peak_bytes" in otlp and "rss" not in otlp and "cpu_us" not in otlp


@pytest.mark.parametrize("figure", ["peak_rss_bytes", "cpu_us"])
def test_no_limit_is_judged_by_an_unknown_figure(figure, unread, tmp_path):
    rule = *policy({"max": {figure: 1}}), unread
    assert "unknown" in why_no_verdict(*rule)
    assert only(json.loads(heapsake("check", "--json", *rule, status=3).stdout)["rules"])[
        "value"] is None
    text = heapsake("check", "--markdown", "-", *rule, status=3).stdout
    assert "NO VERDICT  ?  at most" in text and f"` {figure} ` | ? |" in text
    record(tmp_path / "whole", "true")
    answer = heapsake("compare", "--json", tmp_path / "whole", unread, "--max-increase",
                      f"{figure}=5", status=3)
    assert figure in json.loads(answer.stdout)["candidate"]["unknown_figures"]


def test_a_phase_that_never_ended(trace, tmp_path):
    run(program("hoarder.cpp"), env=preloaded(trace), status=-signal.SIGKILL)
    unknown = ["wall_us", "cpu_us", "peak_rss_bytes", "end_rss_bytes"]
    assert phase(hoarder_in(trace), "serve")["unknown_figures"] == unknown
    assert re.search(r"serve +256 MiB +unknown +unknown",
                     heapsake("report", trace, "--top", "0").stdout)
    heapsake("export", trace, "--format", "trace-event", "-o", tmp_path / "events")
    assert only(event["args"]["unknown_figures"] for event in trace_events(tmp_path / "events")
                if event["name"] == "serve") == unknown
    check(FAIL, *policy({"max": {"peak_rss_bytes": 1}}), trace)  # an earlier reading proves it


def test_compare_takes_no_stand_in_from_a_results_file(tmp_path):
    known, unknown = tmp_path / "known.jsonl", tmp_path / "unknown.jsonl"
    heapsake("bench", "--warmup", "0", "--runs", "1", "-o", known, "--", "true")
    head, line = map(json.loads, known.read_text().splitlines())
    line.update(cpu_us=0, unknown_figures=["cpu_us"])
    unknown.write_text(f"{json.dumps(head)}\n{json.dumps(line)}\n")
    heapsake("compare", known, unknown, "--max-increase", "cpu_us=5", status=3)
    heapsake("compare", known, unknown, "--max-increase", "peak_bytes=5")

"""What a trace of an attached process has, and what is said about the rest."""
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from attaching import NEEDS_X86_64, attached, build, puppet
from hazards import made_by
from outside import ctl
from support import (TIMEOUT_SECONDS, checkpoint, command_line, heapsake, library_of, only, phase,
                     pick, report, started, unwrapped)

pytestmark = [NEEDS_X86_64, pytest.mark.newest, pytest.mark.sanitized]


def whole(trace):
    return only(report(trace, "--top", "0")["processes"])


@pytest.mark.quick
def test_figures_are_those_since_the_attach(allocator, trace):
    with puppet(allocator=allocator) as talk:
        talk.say("keep", "keep")
        with attached(talk.pid, "-o", trace):
            talk.say("keep", "drop early", "keep", "keep", "drop")
        talk.say("keep", "drop", "drop")
    process = whole(trace)
    assert pick(process, "started_by", "ended_by", "complete", "warnings") == (
        "attach", "detach", True, [])
    totals = process["totals"]
    assert pick(totals, "allocations", "peak_bytes", "unfreed_bytes", "unknown_frees") == (
        3, 3000, 2000, 1)
    assert [frame["function"] for frame in only(process["sites"])["frames"][:3]] == [
        "keep", "obey", "main"]
    assert process["allocator"] == allocator
    text = unwrapped(heapsake("report", trace).stdout)
    assert text.startswith("The trace began late:") and "Live at the end: 1.95 KiB" in text


@pytest.mark.parametrize("flags", [["-Wl,-z,lazy"], ["-Wl,-z,now", "-fno-plt"],
                                   ["-no-pie", "-fno-pic"]],
                         ids=["lazy", "now", "no-pie"])
def test_every_call_is_seen_as_a_recording_sees_it(flags, allocator, trace, tmp_path):
    recorded = tmp_path / "recorded"
    record = command_line("record", "-o", recorded, "--allocator",
                          library_of(allocator) or "system", "--")
    with puppet(*flags, wrapper=record) as talk:
        talk.say("every way")
    with puppet(*flags, allocator=allocator) as talk:
        for _ in range(2):  # The first call binds each function that is bound lazily.
            with attached(talk.pid, "-o", trace):
                talk.say("every way")
            process = whole(trace)
            assert made_by(process, "every_way") == made_by(whole(recorded), "every_way")
            assert pick(process["totals"], "allocations", "unfreed_bytes", "peak_mapped_bytes") == (
                5, 0, 1 << 20)


def test_the_hooks_are_gone_afterwards(trace):
    with puppet() as talk:
        with attached(talk.pid, "-o", trace):
            assert talk.say("whose malloc") == "libheapsake.so"
        assert talk.say("whose malloc") == "libc.so.6"


def test_one_attach_leaves_no_option_to_the_next(trace):
    with puppet() as talk:
        for options in ["--sample", "1GiB"], ["--sentinel", "p=payload"], ["--sample", "1KiB"], []:
            with attached(talk.pid, "-o", trace, *options):
                talk.say("churn", "thread")
            process = whole(trace)
            assert process["warnings"] == []
            assert len(process["checkpoints"]) == ("--sentinel" in options)
            if "1GiB" not in options:
                exact = "--sample" not in options
                churned = made_by(process, "churn")[0]
                assert churned == pytest.approx(1000000, rel=0 if exact else 0.1)
        assert made_by(process, "keep")[0] == 1


def test_a_library_that_is_unloaded_leaves_no_stale_frames(trace):
    plugins = [build("plugin.c", "-shared", "-fPIC", "-fomit-frame-pointer", f"-DROOM={room}",
                     output=f"plugin{room}.so") for room in (16, 96)]
    with puppet() as talk, attached(talk.pid, "-o", trace):
        talk.say(*(f"plugin {path}" for path in plugins))
    assert {(site["allocated_bytes"], site["frames"][0]["module"], site["frames"][1]["function"])
            for site in whole(trace)["sites"]
            if site["frames"][0]["function"] == "plugin_allocate"} == {
        (16, "plugin16.so", "use_plugin"), (96, "plugin96.so", "use_plugin")}


def test_a_child_is_not_traced_but_can_be_attached_to(trace, tmp_path):
    with puppet() as talk, attached(talk.pid, "-o", trace):
        talk.say("keep", "system")
        child = int(talk.say("fork"))
        talk.say("keep", "keep")
        with attached(child, "-o", tmp_path / "child"):
            talk.say("keep", "keep", "keep", "thread")
        talk.say("leave", "keep")
    assert report(trace)["complete"] and made_by(whole(trace), "keep")[0] == 2
    assert made_by(whole(tmp_path / "child"), "keep")[0] == 4


@pytest.mark.parametrize("ending, ended_by, complete", [
    ("leave", "exit", True), ("exec", "exec", False), ("kill", None, False)])
def test_a_process_that_ends_first(ending, ended_by, complete, trace):
    with started(build("puppet.c"), stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        with started(*command_line("attach", process.pid, "-o", trace, "--scan")) as attach:
            attach.stderr.readline()
            os.write(process.stdin.fileno(), b"lose\n")
            process.stdout.readline()
            if ending == "kill":
                process.send_signal(signal.SIGKILL)
            else:
                os.write(process.stdin.fileno(), f"{ending}\n".encode())
            assert "has ended, or become" in attach.communicate(timeout=TIMEOUT_SECONDS)[1]
            assert attach.returncode == 0
    assert pick(whole(trace), "ended_by", "complete") == (ended_by, complete)
    if ending == "leave":
        assert "777 B" in heapsake("why", "--leaks", trace).stdout
        assert "needs the whole run" in heapsake("check", "--no-leaks", trace, status=3).stdout


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    trace = tmp_path_factory.mktemp("attached") / "trace"
    with puppet() as talk, attached(talk.pid, "-o", trace, "--sentinel", "p=payload"):
        ctl(trace, "checkpoint", "empty")
        talk.say("mark early")
        ctl(trace, "checkpoint", "early")
        ctl(trace, "begin", "work")
        talk.say("keep", "mark", "hide", "lose", *["enqueue"] * 500)
        ctl(trace, "end")
    return trace


def test_memory_from_before_holds_what_it_points_to(scanned):
    last = checkpoint(whole(scanned), "detach")
    assert phase(whole(scanned), "work")["retained_bytes"] == last["live_bytes"] == 502332
    assert pick(last, "unreachable_blocks", "unreachable_bytes") == (1, 777)
    assert "lose at puppet.c" in heapsake("why", scanned, "--leaks").stdout
    assert "memory from before the attach" in heapsake("why", scanned, "--site", "hide").stdout
    assert "global kept in puppet" in heapsake("why", scanned, "--sentinel", "p").stdout


def test_an_object_from_before_is_named_by_the_way_to_it(scanned):
    text = heapsake("why", scanned, "--site", "enqueue").stdout
    assert "service.pending, a struct queue from before the attach" in text and ".first" in text
    growth = heapsake("diff", scanned, "--from", "early", "--to", "detach").stdout
    assert "service.pending.first" in growth


def test_memory_from_before_is_not_called_free(scanned):
    resident = checkpoint(whole(scanned), "detach")["resident"]
    assert pick(resident, "pinned_bytes", "kept_bytes", "pinning_sites") == (0, 0, [])
    assert resident["unexplained_bytes"] > 100 * 1000
    findings = json.loads(heapsake("explain", scanned, "--json").stdout)["findings"]
    assert "fragmentation" not in {finding["kind"] for finding in findings}


@pytest.mark.parametrize("rule, status", [
    ("--max-peak=1GiB", 3), ("--max-peak=1KiB", 3), ("--max-peak=work=1GiB", 3),
    ("--max-added=work=1GiB", 3), ("--max-added=work=1KiB", 3),
    ("--max-retained=work=1MiB", 0), ("--max-retained=work=1KiB", 1), ("--no-leaks", 3),
    ("--absent=p@empty", 0), ("--absent=p@early", 3), ("--absent=p@detach", 1),
    ("--present=p@empty", 1), ("--present=p@early", 3), ("--present=p@detach", 0),
    ("--wiped=p@empty", 0), ("--wiped=p@early", 1)])
def test_a_rule_that_needs_the_whole_run_has_no_verdict(rule, status, scanned):
    text = unwrapped(heapsake("check", rule, scanned, status=status).stdout)
    assert status != 3 or "attach" in text


def test_compare_and_policy_need_a_whole_run_too(scanned):
    limit = "--max-increase", "peak_bytes=5"
    assert "began at an attach" in heapsake("compare", scanned, scanned, *limit, status=3).stdout
    assert "began at an attach" in heapsake("compare", scanned, scanned).stderr
    assert "began at an attach" in heapsake("policy", scanned, status=3).stderr


def test_the_scan_at_exit_follows_the_programs_handlers(trace):
    with puppet() as talk, started(*command_line(
            "attach", talk.pid, "-o", trace, "--sentinel", "p=payload")) as attach:
        attach.stderr.readline()
        talk.say("keep", "mark")
        ctl(trace, "checkpoint", "before")
        os.write(talk.process.stdin.fileno(), b"leave\n")
        assert attach.wait(TIMEOUT_SECONDS) == 0
    heapsake("check", trace, "--present", "p@before", "--absent", "p@exit")


def test_a_rewritten_trace_stays_private(scanned, tmp_path):
    for command in "symbolize", "pack":
        heapsake(command, scanned, "-o", tmp_path / command, umask=0)
        assert (tmp_path / command).stat().st_mode & 0o777 == 0o600


def test_a_start_that_was_killed_leaves_nothing_after_the_next(trace):
    for name in "spool", "spool.earlier":
        Path(f"{trace}.{name}").mkdir()
        Path(f"{trace}.{name}/1-1.heapsake-spool").touch()
    with puppet() as talk, attached(talk.pid, "-o", trace):
        talk.say("keep")
    assert whole(trace)["totals"]["allocations"] == 1
    assert list(trace.parent.glob(f"{trace.name}.*")) == []

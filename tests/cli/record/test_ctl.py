"""What `ctl` puts in a trace, and which process it acts on."""
import os
import pwd
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hazards import preloaded
from outside import build, ctl, dialogue, hits, names, recording, server, status_of, the_process
from support import HEAPSAKE, checkpoint, heapsake, phase, record, report, run, wait_until

FIGURES = ("start_bytes", "peak_bytes", "end_bytes", "allocations", "retained_bytes")


def expect_exact_marks(talk, trace):
    talk.say("a")
    ctl(trace, "begin", "load")
    assert not phase(the_process(trace), "load")["finished"]
    talk.say("a", "a")
    ctl(trace, "begin", "burst")
    talk.say("a", "a", "f", "f", "f")
    ctl(trace, "end")
    ctl(trace, "end")
    talk.say("a")
    process = the_process(trace)
    assert [phase(process, "load")[key] for key in FIGURES] == [1000, 5000, 2000, 4, 1000]
    assert [phase(process, "load/burst")[key] for key in FIGURES] == [3000, 5000, 2000, 2, 0]
    assert ctl(trace, "checkpoint", "loaded").stdout == ""
    taken = checkpoint(the_process(trace), "loaded")
    assert (taken["live_bytes"], taken["unreachable_bytes"], taken["doubtful"]) == (3000, 0, False)


@pytest.mark.quick
def test_marks_are_in_the_trace_when_ctl_returns(trace):
    with server(trace) as talk:
        expect_exact_marks(talk, trace)
        assert hits(the_process(trace), "loaded")["live"] == 3
    assert report(trace)["complete"]


def test_a_folder_of_a_preloaded_shim(tmp_path):
    with dialogue(build("server.c"), env=preloaded(tmp_path / "spool")) as talk:
        talk.hear()
        expect_exact_marks(talk, tmp_path / "spool")
    assert names(the_process(tmp_path / "spool")) == ["loaded", "exit"]
    assert "no traced process" in ctl(tmp_path / "spool", "end", status=2).stderr


def test_hundreds_of_marks_fill_several_chunks(trace):
    paths = [f"{number:0500}" for number in range(100)]
    with server(trace) as talk:
        for path in paths:
            ctl(trace, "begin", path)
            talk.say("a")
            ctl(trace, "end")
    assert [(entry["path"], entry["start_bytes"], entry["allocations"])
            for entry in the_process(trace)["phases"]] == [
        (path, 1000 * number, 1) for number, path in enumerate(paths)]


def test_concurrent_requests_are_each_served_once(trace):
    wanted = [f"c{number}" for number in range(16)]
    requests = [words for name in wanted for words in (("checkpoint", name), ("begin", "p"))]
    with server(trace, options=["--checkpoint-every", "1ms"]), ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda words: ctl(trace, *words), requests))
    process = the_process(trace)
    assert process["complete"] and process["warnings"] == []
    assert sorted(name for name in names(process) if name[0] == "c") == sorted(wanted)
    assert [entry["path"].count("p") for entry in process["phases"]] == list(range(1, 17))


def test_checkpoints_at_an_interval(trace):
    with server(trace, options=["--checkpoint-every", "20ms"]) as talk:
        ctl(trace, "begin", "watched")
        for count in (1, 2, 3):
            talk.say("a")
            wait_until(lambda: 1000 * count in [
                entry["live_bytes"] for entry in the_process(trace)["checkpoints"]])
    *periodic, last = the_process(trace)["checkpoints"]
    assert {entry["name"] for entry in periodic} == {"periodic"} and last["name"] == "exit"
    assert {entry["sentinels"]["payload"]["live"] for entry in periodic} >= {1, 2, 3}


def marked(trace):
    return [(Path(process["command"][0]).name, name) for process in report(trace)["processes"]
            for name in names(process) if name != "exit"]


def test_choosing_a_process(trace):
    with server(trace, wrapper=["sh", "-c", '"$@"; exit', "sh"]) as talk:
        ctl(trace, "checkpoint", "first")
        ctl(trace, "checkpoint", "by-pid", "--pid", talk.pid)
        ctl("--process", "server", trace, "checkpoint", "by-name")
        assert 'runs the program "absent"' in ctl(
            trace, "end", "--process", "absent", "--timeout", "10ms", status=2).stderr
        assert f"process {os.getpid()} is not traced" in ctl(
            trace, "end", "--pid", os.getpid(), "--timeout", "10ms", status=2).stderr
    assert marked(trace) == [("sh", "first"), ("server", "by-pid"), ("server", "by-name")]


def test_the_first_process_is_followed_through_an_exec(trace):
    with server(trace, wrapper=["env", "A=1"]) as talk:
        ctl(trace, "checkpoint", "before")
        talk.say("x")
        ctl(trace, "checkpoint", "after")
    assert marked(trace) == [("server", "before"), ("successor", "after")]


def test_a_daemon_stands_in_for_the_first_process(trace):
    with server(trace, "daemon") as talk:
        # The daemon can be ready before its parent has left, and `record` adopts it only then.
        wait_until(lambda: int(status_of(talk.pid, "PPid")) == talk.process.pid)
        ctl(trace, "checkpoint", "detached")
    assert [process["pid"] for process in report(trace)["processes"]
            if "detached" in names(process)] == [talk.pid]


def test_a_recorded_script_need_not_name_the_trace(trace):
    record(trace.name, "sh", "-ec", 'cd /; "$0" ctl begin p; "$0" ctl checkpoint c; "$0" ctl end',
           HEAPSAKE, cwd=trace.parent)
    found = report(trace)
    script = found["processes"][0]
    assert found["complete"] and phase(script, "p")["finished"]
    assert checkpoint(script, "c")["phase"] == "p"


def test_ctl_waits_for_a_run_that_is_just_starting(trace):
    # Compiled first, since `ctl` would give up before a slow compiler is done.
    path = build("server.c")
    with ThreadPoolExecutor() as pool:
        early = pool.submit(ctl, trace, "checkpoint", "early")
        with dialogue(*recording(trace), path) as talk:
            talk.hear()
            early.result()
    assert names(the_process(trace)) == ["early", "exit"]


def test_a_trace_that_is_finished_or_missing(trace):
    record(trace, "true")
    before = trace.read_bytes()
    with ThreadPoolExecutor() as pool:
        finished, missing = pool.map(lambda path: ctl(path, "begin", "p", status=2).stderr,
                                     [trace, trace.with_name("missing")])
    assert "its run has ended" in finished and "there is no trace" in missing
    assert trace.read_bytes() == before


def test_another_user_is_refused():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        trace = Path(folder) / "trace"
        stranger = ({"user": pwd.getpwnam("nobody").pw_uid} if os.geteuid() == 0 else
                    {"env": {"LD_PRELOAD": build("stranger.c", "-shared", "-fPIC")}})
        # With umask 0 the trace's mode lets anyone write, and `ctl` must still refuse.
        with dialogue(*recording(trace), build("server.c"), umask=0) as talk:
            talk.hear()
            command = shutil.copy(HEAPSAKE, folder)
            os.chmod(command, 0o755)
            for words in (("begin", "p"), ("checkpoint", "c")):
                assert "another user" in run(command, "ctl", trace, *words, status=2,
                                             **stranger).stderr
        process = the_process(trace)
    assert process["phases"] == process["checkpoints"] == []


@pytest.mark.parametrize("words, message", [
    ([], "takes a trace"),
    (["t", "begin"], "takes a trace"),
    (["t", "end", "p"], "takes a trace"),
    (["begin", "p"], "needs a trace"),
    (["t", "end", "--pid", "0"], "not 0"),
    (["t", "end", "--pid", "1", "--process", "p"], "not both"),
    (["t", "end", "--timeout", "soon"], "--timeout"),
    (["t", "begin", "p" * 1025], "1024 bytes"),
])
def test_wrong_usage(words, message):
    assert message in heapsake("ctl", *words, status=2).stderr

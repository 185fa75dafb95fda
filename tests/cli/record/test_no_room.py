"""When a trace cannot grow, the program runs on, and the trace is a true prefix that says so."""
import resource
import subprocess

import pytest
from hazards import build, made_by, preloaded, reasons, strays, undisturbed
from outside import recording
from support import heapsake, record, report, run, started

pytestmark = pytest.mark.newest

CAUSES = {"disk": "No space left on device", "limit": "File too large",
          "descriptors": "Too many open files"}


def check_prefix(result, cause):
    assert f"stopped recording part of the way: {cause}" in reasons(result)
    process = result["processes"][0]
    assert not process["complete"]
    assert made_by(process, "before") == (100, 1000, 1000)
    count, allocated_bytes, unfreed_bytes = made_by(process, "after")
    assert 0 < count < 300000 and allocated_bytes == 20 * count and unfreed_bytes in (0, 20)
    assert strays(process) == (0, 0)


@pytest.mark.parametrize("what", CAUSES)
def test_room_runs_out_under_record(what, trace, allocator):
    finished = record(trace, build("no_room.c"), what, allocator=allocator)
    assert finished.stdout == "ran on\n"
    assert f"{trace} is incomplete" in finished.stderr and CAUSES[what] in finished.stderr
    check_prefix(report(trace), CAUSES[what])


@pytest.mark.parametrize("what", CAUSES)
def test_room_runs_out_with_no_launcher(what, trace):
    finished = run(build("no_room.c"), what, env=preloaded(trace))
    # A forked child may have given descriptor 2 to a file of its own.
    assert (finished.stdout, finished.stderr) == ("ran on\n", "")
    check_prefix(report(trace), CAUSES[what])


@pytest.mark.parametrize("what", ["disk", "limit"])
def test_no_room_from_the_start(what, trace):
    finished = record(trace, build("no_room.c"), what, build("exec_chain.c"), 9, status=5)
    assert f"{trace} is incomplete" in finished.stderr
    assert "could not start its trace" in reasons(report(trace))


def test_the_shims_complaint_does_not_break_the_limit_itself(trace, tmp_path):
    with open(tmp_path / "log", "w") as log:
        run(build("no_room.c"), "limit", build("exec_chain.c"), 9, env=preloaded(trace),
            stderr=log, status=5)
    assert "could not start its trace" in reasons(report(trace))


def test_a_file_system_without_fallocate_is_no_obstacle():
    _, processes = undisturbed(build("no_room.c"), "no-fallocate")
    assert [made_by(process, "after") for process in processes] == 2 * [(300000, 6000000, 0)]


def test_without_fallocate_ctl_still_finds_the_first_process(trace):
    with started(*recording(trace), build("no_room.c"), "no-fallocate", "/bin/sh", "-c",
                 "echo $$; cat; true", stdin=subprocess.PIPE) as process:
        first = int(process.stdout.readline())
        print("running", file=process.stdin, flush=True)
        assert process.stdout.readline() == "running\n"
        heapsake("ctl", trace, "begin", "marked")
        process.communicate()
    assert [each["pid"] for each in report(trace)["processes"] if each["phases"]] == [first]


@pytest.mark.parametrize("limit", [30, 4096, 100000])
def test_a_limit_that_binds_record_too(limit, trace):
    finished = record(trace, build("two_spells.c"), 200000,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert finished.stdout.endswith("done\n")
    assert str(trace) in finished.stderr
    assert reasons(report(trace))

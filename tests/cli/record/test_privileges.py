"""A child that changes its user or its root is traced whole, and no other user can read that."""
import os
import shutil
import signal
import socket
import struct
import subprocess
from pathlib import Path

import pytest

import servers
from attaching import NEEDS_ROOT
from hazards import build, made_by
from outside import recording
from support import HEAPSAKE, SHIM, TIMEOUT_SECONDS, only, record, report, run, started

pytestmark = [NEEDS_ROOT, pytest.mark.newest, pytest.mark.sanitized]

BLOCKS = 300000
NEW_FILE, OWN_FILE, SHARED_PAGE = range(3)


def work_of(trace):
    found = report(trace, "--top", "0")
    return found["complete"], [made_by(process, "work")[0] for process in found["processes"]]


@pytest.mark.parametrize("umask", [0o077, 0o022, 0])
def test_a_jailed_child_and_its_own_child_are_traced_whole(umask, tmp_path, trace):
    (tmp_path / "jail").mkdir()
    assert record(trace, build("dropper.c"), tmp_path / "jail", umask=umask).stderr == ""
    assert work_of(trace) == (True, [BLOCKS] * 3)
    assert trace.stat().st_mode & 0o777 == 0o600


def test_a_run_of_one_user_keeps_the_usual_mode(trace):
    record(trace, build("dropper.c"), umask=0o022)
    assert trace.stat().st_mode & 0o777 == 0o644


def test_no_other_user_can_open_the_trace_before_a_child_drops_its_rights(trace):
    assert record(trace, "stat", "-c", "%a", trace, umask=0).stdout == "600\n"


def test_a_file_of_the_other_user_is_taken_from_it(trace):
    trace.touch()
    os.chown(trace, 65534, 65534)
    record(trace, build("dropper.c"), "/")
    assert (trace.stat().st_uid, trace.stat().st_mode & 0o77) == (0, 0)


def test_a_program_that_the_other_user_starts_is_traced(open_folder, trace):
    for path in HEAPSAKE, SHIM, build("dropper.c"):
        shutil.copy(path, open_folder)
    dropper = open_folder / "dropper"
    run(open_folder / "heapsake", "record", "-o", trace, "--", dropper, "/", "exec", dropper)
    assert work_of(trace) == (True, [BLOCKS] * 3)


def test_the_workers_of_nginx_are_traced_as_if_they_were_root(tmp_path):
    counts = []
    for user in "root", "nobody nogroup":
        folder = tmp_path / user[:4]
        folder.mkdir()
        with servers.nginx(folder, user, recording(folder / "trace"), umask=0o077) as recorder:
            with servers.connect(folder / "socket") as stream:
                for number in range(5000):
                    servers.use_nginx(stream, number)
            recorder.send_signal(signal.SIGQUIT)
            assert recorder.communicate(timeout=TIMEOUT_SECONDS) == ("", "")
        found = report(folder / "trace", "--top", "0")
        assert found["complete"]
        counts.append(sum(site["allocations"] for site in found["processes"][1]["sites"]
                          if any(frame["function"] == "ngx_http_create_request"
                                 for frame in site["frames"])))
    assert counts[0] == counts[1] > 5000


@pytest.mark.parametrize("how", ["truncate", "scribble", "version"])
def test_a_child_that_spoils_its_spool_spoils_only_its_own_image(how, trace):
    record(trace, build("dropper.c"), "/", how)
    found = report(trace, "--top", "0")
    parent = only(process for process in found["processes"] if process["complete"])
    assert not found["complete"] and made_by(parent, "work")[0] == BLOCKS


def broker_of(pid):
    variables = dict(entry.split("=", 1) for entry in
                     Path(f"/proc/{pid}/environ").read_text().split("\0") if entry)
    return f"\0heapsake-{variables['HEAPSAKE_RECORDER'][:16]}"


def waiting_worker(trace):
    return started(*recording(trace), build("dropper.c"), "/", "wait", stdin=subprocess.PIPE)


def test_a_stranger_gets_nothing_from_the_broker(trace):
    with waiting_worker(trace) as recorder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as own:
        worker = int(recorder.stdout.readline())
        spool = Path(f"{trace}.spool")
        files = sorted(spool.iterdir())
        stamp = int(only(spool.glob(f"{worker}-*")).stem.split("-")[1], 16)
        assert spool.stat().st_mode & 0o77 == trace.stat().st_mode & 0o77 == 0
        own.bind("")
        own.connect(broker_of(worker))
        own.send(b"")
        socket.send_fds(own, [b"x" * 1000], [own.fileno()])
        for request in ((NEW_FILE, worker, 1, 0), (SHARED_PAGE, 0, 0, 0),
                        (OWN_FILE, worker, stamp, 0),
                        (OWN_FILE, worker, stamp, 1)):
            own.send(struct.pack("IIQQ", *request))
            reply, descriptors, *_ = socket.recv_fds(own, 100, 1)
            assert not descriptors and reply[:32] == bytes(32)
        assert sorted(spool.iterdir()) == files
        assert recorder.communicate(timeout=TIMEOUT_SECONDS) == ("", "")
    assert work_of(trace) == (True, [BLOCKS] * 3)


def test_the_shim_writes_nothing_for_one_who_takes_the_brokers_place(trace, tmp_path):
    with waiting_worker(trace) as recorder, \
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as own, \
            open(tmp_path / "bait", "w+b") as bait:
        name = broker_of(int(recorder.stdout.readline()))
        recorder.kill()
        recorder.wait()
        own.bind(name)
        own.settimeout(TIMEOUT_SECONDS)
        recorder.stdin.close()
        own.connect(own.recvfrom(100)[1])
        socket.send_fds(own, [bytes(40)], [bait.fileno()])
        own.close()
        assert recorder.stdout.read() == recorder.stderr.read() == ""
        assert os.fstat(bait.fileno()).st_size == 0

"""A run of many processes: all are in the trace, the text leads with those that matter, and their
combined peak is exact."""
import re
from pathlib import Path

import pytest
from hazards import preloaded
from outside import build, ctl, server
from support import heapsake, record, report, run, wait_until

UNIT = 100_000  # what the first child of family.c holds; the others hold two and three times that


def programs(trace):
    found = report(trace)
    assert found["complete"]
    return [Path(process["command"][0]).name for process in found["processes"]]


def listed_and_shown(trace):
    """The pids in the list of processes, and those that have a report of their own."""
    text = heapsake("report", trace).stdout
    listed = re.findall(r"(?m)^ +(\d+) ", text.split("\n\n")[0])
    return [int(pid) for pid in listed], [int(pid) for pid in re.findall(r"\(pid (\d+),", text)]


@pytest.mark.parametrize("wrapper, images", [
    (["env", "A=1"], ["env", "server"]),
    (["sh", "-c", '"$@"; exit', "sh"], ["sh", "server"]),
    (["sh", "-c", 'exec env A=1 "$@"', "sh"], ["sh", "env", "server"]),
], ids=["env", "sh", "both"])
def test_a_wrapper_is_listed_and_the_program_shown(wrapper, images, trace):
    with server(trace, wrapper=wrapper) as talk:
        talk.say(*"a" * 500)
    assert programs(trace) == images
    listed, shown = listed_and_shown(trace)
    assert len(listed) == len(images) and shown == listed[:1] == [talk.pid]
    assert f"server idle  (pid {talk.pid}," in heapsake("report", trace).stdout


def test_a_daemon_that_outlives_its_parent(trace):
    with server(trace, "daemon") as talk:
        talk.say(*"a" * 50)
    parent, daemon = report(trace)["processes"]
    assert programs(trace) == ["server", "server"] and daemon["totals"]["peak_bytes"] == 50_000
    assert listed_and_shown(trace) == ([talk.pid, parent["pid"]], [talk.pid])


def test_parallel_make(trace, tmp_path):
    (tmp_path / "Makefile").write_text(
        f"all: 1 2 3 4 5 6\n1 2 3 4 5 6:\n\t@{build('family.c')} turns && echo $@\n")
    output = record(trace, "make", "-j3", "--no-print-directory", cwd=tmp_path,
                    env={"MAKEFLAGS": ""}).stdout
    assert sorted(output.split()) == list("123456")
    assert [programs(trace).count(name) for name in ("make", "sh", "family")] == [1, 6, 24]
    found = report(trace)
    peaks = {process["pid"]: process["totals"]["peak_bytes"] for process in found["processes"]}
    listed, shown = listed_and_shown(trace)
    assert [peaks[pid] for pid in listed] == sorted(peaks.values(), reverse=True)[:15]
    assert shown == listed[:3]
    assert "31 process images" in heapsake("report", trace).stdout
    assert 3 * UNIT < found["combined_peak_bytes"] < sum(peaks.values())


PEAKS = [("overlap", 6 * UNIT), ("turns", 3 * UNIT), ("successive", 3 * UNIT), ("killed", 3 * UNIT)]


@pytest.mark.parametrize("mode, peak", PEAKS)
@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_the_combined_peak(mode, peak, clock, trace):
    record(trace, build("family.c"), mode, env={"HEAPSAKE_CLOCK": clock})
    found = report(trace)
    assert sorted(process["totals"]["peak_bytes"] for process in found["processes"]) == [
        0, UNIT, 2 * UNIT, 3 * UNIT]
    assert found["combined_peak_bytes"] == peak


@pytest.mark.parametrize("mode, peak", PEAKS)
def test_the_combined_peak_with_no_launcher(mode, peak, tmp_path):
    run(build("family.c"), mode, env=preloaded(tmp_path / "spool"))
    assert report(tmp_path / "spool")["combined_peak_bytes"] == peak


def test_a_child_does_not_lead_by_what_it_inherited(trace):
    record(trace, build("family.c"), "heir")
    found = report(trace)
    assert listed_and_shown(trace)[1] == [found["processes"][0]["pid"]]
    assert found["combined_peak_bytes"] == 2 * UNIT + 1


def test_a_wrapper_does_not_lead_a_program_that_is_smaller_still(trace):
    with server(trace, wrapper=["bash", "-c", 'exec "$@"', "bash"]) as talk:
        talk.say("a")
    assert re.findall(r"(?m)^(\S+) .*\(pid ", heapsake("report", trace).stdout) == [
        str(build("server.c"))]


def test_periodic_checkpoints_do_not_make_a_wrapper_matter(trace):
    with server(trace, options=["--checkpoint-every", "1ms"],
                wrapper=["sh", "-c", '"$@"; exit', "sh"]) as talk:
        talk.say(*"a" * 500)
        ctl(trace, "checkpoint", "c", "--pid", talk.pid)
        wait_until(lambda: report(trace)["processes"][0]["checkpoints"])
    assert listed_and_shown(trace)[1] == [talk.pid]

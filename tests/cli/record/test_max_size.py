"""--max-size holds at every moment, loses no figure, and never holds the program up for good."""
import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path
from random import Random

import pytest
from outside import ctl, recording
from support import (heapsake, only, pick, program, record, report, run, started, unwrapped,
                     wait_until)
from watching import watching

MIB = 1 << 20
TOTALS = ("allocations", "allocated_bytes", "frees", "peak_bytes", "unfreed_blocks",
          "unfreed_bytes", "short_lived")
ENDLESS = 0


def long_run(events, live=1000, threads=1, *phase_events):
    return [program("../../bench/workloads/long_run.c", "-O1"), events, live, threads,
            *phase_events]


def disk_bytes(folder):
    """By the files' sizes or by their blocks, whichever is more."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                status = os.stat(Path(parent, name))
                total += max(status.st_size, status.st_blocks * 512)
    return total


def record_within(trace, mebibytes, *command):
    """Returns what `record` printed."""
    with started(*recording(trace, f"--max-size={mebibytes}MiB"), *command) as process:
        while process.poll() is None:
            assert disk_bytes(trace.parent) <= mebibytes * MIB
            time.sleep(0.002)
        assert process.returncode == 0 and os.listdir(trace.parent) == [trace.name]
        return process.stderr.read()


def version_of(trace):
    with contextlib.suppress(FileNotFoundError), trace.open("rb") as file:
        return int.from_bytes(file.read(20)[16:], "little")
    return 0


@contextlib.contextmanager
def serving(trace, *options):
    """A capped recording that goes on until its input ends, from its first keyframe on."""
    with started(*recording(trace, "--max-size=1MiB", *options), *long_run(ENDLESS),
                 stdin=subprocess.PIPE) as process:
        wait_until(lambda: version_of(trace) == 4)
        yield process


def await_replacement(trace):
    with trace.open("rb") as old:
        wait_until(lambda: not os.fstat(old.fileno()).st_nlink)


def finish(process):
    _, errors = process.communicate(timeout=60)
    return process.returncode, errors


def test_the_figures_are_those_of_a_run_with_no_cap(trace):
    command = long_run(3000000, 1000, 1, 1000)
    assert record_within(trace, 1, *command) == ""
    capped = report(trace, "--top", "0")
    record(trace, *command)
    assert trace.stat().st_size > 8 * MIB
    ours, theirs = only(capped["processes"]), only(report(trace, "--top", "0")["processes"])
    assert capped["complete"] and ours["sites"] == theirs["sites"]
    assert pick(ours["totals"], *TOTALS) == pick(theirs["totals"], *TOTALS)
    assert len(ours["phases"]) + only(ours["dropped"]["phases"])["occurrences"] == 3000
    assert 0 < capped["dropped"]["allocations"] < ours["totals"]["allocations"]


def test_a_trace_that_fits_is_an_ordinary_one(trace):
    record_within(trace, 8, *long_run(1000))
    assert version_of(trace) == 1 and "dropped" not in report(trace)


def test_the_spool_gets_more_of_the_cap_for_many_threads(trace):
    assert record_within(trace, 8, *long_run(2400000, 1000, 60)) == ""
    found = report(trace)
    assert found["complete"] and only(found["processes"])["totals"]["allocations"] > 1000000


def test_too_many_threads_for_the_cap_are_said(trace):
    assert "too small for so many threads" in record_within(trace, 1, *long_run(100000, 1000, 100))
    assert "too small for so many threads" in only(report(trace)["incomplete_reasons"])


def test_too_many_live_blocks_stop_the_recording_and_not_the_program(trace):
    printed = unwrapped(record_within(trace, 1, *long_run(2000000, 1000000)))
    found = report(trace)
    for text in printed, only(found["incomplete_reasons"]):
        assert "recording stopped, to keep to --max-size 1.00 MiB" in text and "live blocks" in text
    assert only(found["processes"])["totals"]["unknown_frees"] == 0
    heapsake("check", trace, "--max-peak", "1GiB", status=3)


def test_types_take_no_room_before_a_checkpoint(trace, tmp_path):
    """The members' names alone are more than the trace can hold."""
    random, structs = Random(1), range(300)
    source = tmp_path / "wide.c"
    with source.open("w") as file:
        print("#include <signal.h>\n#include <stdlib.h>\n#include <unistd.h>", file=file)
        for i in structs:
            members = "".join(f"void *m{random.getrandbits(128):x}; " for _ in range(60))
            print(f"struct s{i} {{ {members}}} *v{i};", file=file)
        print("int main(void) {", *(f"v{i} = malloc(480);" for i in structs), sep="\n", file=file)
        print("sleep(1); free(malloc(1000)); return raise(SIGKILL); }", file=file)
    record(trace, program(source), options=["--scan", "--max-size=1MiB"],
           status=128 + signal.SIGKILL)
    found = report(trace)
    assert "killed by signal 9" in only(found["incomplete_reasons"])
    assert only(found["processes"])["totals"]["peak_bytes"] == 300 * 480 + 1000


def test_ended_processes_are_counted(trace):
    loop = 'for i in $(seq 60); do "$@"; done'
    record_within(trace, 2, "sh", "-c", loop, "sh", *long_run(20000))
    found = report(trace)
    gone = only(each for each in found["dropped"]["programs"] if "long_run" in each["program"])
    kept = [each for each in found["processes"] if each["command"][0].endswith("long_run")]
    assert found["complete"] and gone["images"] + len(kept) == 60
    assert gone["allocations"] == gone["images"] * kept[0]["totals"]["allocations"]
    assert "--max-size dropped" in heapsake("check", trace, "--max-peak", "1GiB", status=3).stdout
    heapsake("check", trace, "--max-peak", "1GiB", "--process", found["processes"][0]["pid"])


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=lambda fate: fate.name)
def test_the_program_outlives_record_and_stops_writing(trace, fate):
    done = trace.parent / "done"
    with started(*recording(trace, "--max-size=1MiB"), "sh", "-c", '"$@" && /bin/true >"$0"', done,
                 *long_run(20000000)) as process:
        wait_until(lambda: version_of(trace) == 4)
        process.send_signal(fate)
        wait_until(done.exists)
        assert disk_bytes(trace.parent) <= MIB
    wait_until(lambda: "still being recorded" not in str(report(trace)["incomplete_reasons"]))
    found = report(trace)
    totals = max((each["totals"] for each in found["processes"]), key=lambda t: t["peak_bytes"])
    assert "`record` stopped reading" in str(found["incomplete_reasons"])
    assert "damaged" not in str(found["incomplete_reasons"])
    assert totals["peak_bytes"] > 100 * MIB and totals["unknown_frees"] == 0


def test_a_trace_can_be_read_and_marked_while_it_is_replaced(trace):
    with serving(trace) as process, watching(trace, "--json") as watch:
        for _ in range(5):
            ctl(trace, "begin", "mark")
            ctl(trace, "end")
            await_replacement(trace)
            found = report(trace, "--size", "100..")
            assert found["incomplete_reasons"] == ["it is still being recorded"]
        assert finish(process) == (0, "")
        end = json.loads(watch.stdout.readlines()[-1])
    process = only(report(trace)["processes"])
    assert [phase["path"] for phase in process["phases"]] == ["mark"] * 5
    # Under such a small cap, a `watch` that gets no turn for a moment falls behind.
    assert ((end["complete"], end["allocations"]) == (True, process["totals"]["allocations"])
            or "dropped events before they could be read" in str(end["incomplete_reasons"]))


def test_marks_do_not_make_the_spool_grow(trace):
    with started(*recording(trace, "--max-size=1MiB"), "cat", stdin=subprocess.PIPE) as process:
        sizes = []
        for _ in range(80):
            ctl(trace, "begin", "x" * 1000)
            sizes.append(disk_bytes(f"{trace}.spool"))
        assert finish(process) == (0, "") and sizes[-1] == sizes[30]
    assert len(only(report(trace)["processes"])["phases"]) == 80


def test_diff_reaches_back_to_an_early_checkpoint(trace):
    with started(*recording(trace, "--max-size=4MiB", "--scan"), *long_run(ENDLESS),
                 stdin=subprocess.PIPE) as process:
        wait_until(lambda: version_of(trace))
        for name in "early", "late":
            ctl(trace, "checkpoint", name)
            await_replacement(trace)
            await_replacement(trace)
        assert finish(process) == (0, "")
    found = heapsake("diff", trace, "--from", "early", "--to", "late", "--json", "--top", "0")
    sites = only(json.loads(found.stdout)["processes"])["added"]["sites"]
    assert "open_session" in [site["frames"][0]["function"] for site in sites]
    heapsake("check", trace, "--no-leaks")


def test_a_link_and_a_move_are_followed_and_the_mode_is_kept(trace):
    target, moved = trace.with_name("target"), trace.with_name("moved")
    target.touch(0o640)
    trace.symlink_to(target)
    with serving(trace) as process:
        assert trace.is_symlink()
        process.send_signal(signal.SIGSTOP)  # so that no rename of its own comes in between
        target.rename(moved)
        process.send_signal(signal.SIGCONT)
        await_replacement(moved)
        assert f"the trace is now {moved}" in finish(process)[1]
    assert report(moved)["complete"] and moved.stat().st_mode & 0o777 == 0o640


def test_a_deleted_trace_is_not_brought_back(trace):
    with serving(trace) as process:
        process.send_signal(signal.SIGSTOP)
        trace.unlink()
        process.send_signal(signal.SIGCONT)
        assert "recording stopped" in process.stderr.readline()
        assert finish(process)[0] == 2
    assert not os.listdir(trace.parent)


def test_a_full_disk_does_not_hold_the_program_up(trace):
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 2000; exec "$@"', "sh"]
    finished = run(*limited, *recording(trace, "--max-size=64MiB"), *long_run(3000000), timeout=30)
    assert "File too large" in finished.stderr and not report(trace)["complete"]


@pytest.mark.parametrize("size", ["0", "1000KiB", "much"])
def test_a_cap_that_cannot_work_is_refused(trace, size):
    assert "at least 1MiB" in record(trace, "true", options=["--max-size", size], status=2).stderr

"""A command that deletes or replaces its own trace never looks like a run that went well."""
import json
import shutil
import subprocess

import pytest
from support import HEAPSAKE, heapsake, only, record, report, started

# The shell waits for the header, which is written once it has started.
PRELUDE = 'trace=${HEAPSAKE_OUTPUT%.spool}; until [ -s "$trace" ]; do :; done; '
LOSSES = {
    "file": ('rm "$trace"', "deleted"),
    "folder": ('rm -rf "${trace%/*}"; /bin/true', "deleted"),
    "folder-made-again": ('rm -rf "${trace%/*}"; mkdir "${trace%/*}"; cp "$0" "$trace"',
                          "replaced by another file"),
    "renamed-over": ('cp "$0" "$trace.new"; mv "$trace.new" "$trace"', "replaced by another file"),
    "copied-over": ('cp "$0" "$trace"', "overwritten"),
    "emptied": (': >"$trace"', "overwritten"),
}
RULE = "--max-peak", "1GiB"


@pytest.fixture(name="trace")
def trace_in_a_folder_of_its_own(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "run.trace"


@pytest.fixture(name="shell")
def shell_with_a_passing_trace(tmp_path):
    """Makes the command for a script, in which $0 is a trace that keeps the rule."""
    passing = tmp_path / "passing.trace"
    heapsake("check", *RULE, "-o", passing, "--", "true")
    return lambda script: ["sh", "-c", PRELUDE + script, passing]


@pytest.mark.parametrize("loss", LOSSES)
def test_record_fails(loss, shell, trace):
    script, cause = LOSSES[loss]
    complaints = record(trace, *shell(script), status=2).stderr
    assert f"{trace} was {cause} while it was being recorded, so the trace is lost" in complaints
    assert not trace.with_suffix(".trace.spool").exists()


def test_a_failing_program_keeps_its_status(shell, trace):
    assert "was deleted" in record(trace, *shell('rm "$trace"; exit 7'), status=7).stderr


def test_git_clean(trace):
    finished = record(trace.name, "sh", "-c", "git init -q && git clean -fdxq", cwd=trace.parent,
                      status=2)
    assert "run.trace was deleted" in finished.stderr


@pytest.mark.parametrize("then", ["true", 'cp "$0" "$trace"'])
def test_a_renamed_trace_is_whole(then, shell, trace):
    finished = record(trace, *shell(f'mv "$trace" "$trace.kept"; {then}'))
    assert only(finished.stderr.splitlines()).endswith(f"the trace is now {trace}.kept")
    assert report(f"{trace}.kept")["complete"]


def test_a_moved_folder_loses_no_later_program(shell, trace):
    finished = record(trace, *shell('mv "${trace%/*}" "${trace%/*}.kept"; /bin/true'))
    kept = f"{trace.parent}.kept/{trace.name}"
    assert only(finished.stderr.splitlines()).endswith(f"the trace is now {kept}")
    found = report(kept)
    assert found["complete"] and found["processes"][-1]["command"] == ["/bin/true"]


def test_a_trace_that_is_put_back_needs_no_word(shell, trace):
    script = 'mv "$trace" "$trace.aside"; mv "$trace.aside" "$trace"; touch "$trace"'
    assert record(trace, *shell(script)).stderr == ""
    assert report(trace)["complete"]


def test_a_later_recording_keeps_its_spool(trace):
    def recording():
        return started(HEAPSAKE, "record", "-o", trace, "--", "sh", "-c",
                       "echo; read line; /bin/true", stdin=subprocess.PIPE)

    with recording() as first:
        first.stdout.readline()
        shutil.rmtree(trace.parent)
        trace.parent.mkdir()
        with recording() as second:
            second.stdout.readline()
            assert "replaced by another file" in first.communicate("\n")[1]
            assert second.communicate("\n")[1] == ""
    assert report(trace)["complete"]


SWAPS = {**LOSSES, "moved-aside": ('mv "$trace" "$0.aside"; cp "$0" "$trace"', "moved")}


@pytest.mark.parametrize("swap", SWAPS)
def test_check_judges_nothing(swap, shell, trace):
    script, cause = SWAPS[swap]
    finished = heapsake("check", *RULE, "-o", trace, "--", *shell(script), status=2)
    assert f"{trace} was {cause}" in finished.stderr and finished.stdout == ""


@pytest.mark.parametrize("swap", SWAPS)
def test_bench_measures_nothing(swap, shell, tmp_path):
    script, cause = SWAPS[swap]
    results = tmp_path / "results.jsonl"
    finished = heapsake("bench", "-o", results, "--", *shell(script), env={"TMPDIR": tmp_path},
                        status=2)
    assert f"/trace was {cause}" in finished.stderr and not results.exists()


def test_bench_keeps_the_runs_before(shell, tmp_path):
    results = tmp_path / "results.jsonl"
    script = 'if [ -e "$0.ran" ]; then rm "$trace"; cp "$0" "$trace"; fi; : >"$0.ran"'
    finished = heapsake("bench", "--warmup", 0, "-o", results, "--", *shell(script), status=3)
    assert "run 2 failed" in finished.stderr and "replaced by another file" in finished.stderr
    assert [json.loads(line).get("iteration") for line in results.open()] == [None, 1]


def test_a_deleted_spool_fails_too(trace):
    said = record(trace, "sh", "-c", 'rm -r "$0.spool"; /bin/true', trace, status=2).stderr
    assert ".spool was deleted or moved" in said and "static" not in said

"""A command's output takes the place of an earlier file, and only once it is whole."""
import os
import re
import resource
import signal
import subprocess

import pytest
from support import HEAPSAKE, SOURCE, TIMEOUT_SECONDS, heapsake, report, started, wait_until

pytestmark = pytest.mark.sanitized

TRACE = SOURCE / "tests" / "traces" / "version-1.trace"
# SIGABRT stands for a crash: the sanitizers would report SIGSEGV as a fault.
ENDINGS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL, signal.SIGABRT]
REPLACING = {
    "export": ["export", TRACE, "--format", "otlp", "-o"],
    "pack": ["pack", TRACE, "-o"],
    "html": ["report", TRACE, "--html"],
    "junit": ["check", TRACE, "--no-leaks", "--junit"],
    "markdown": ["check", TRACE, "--no-leaks", "--markdown"],
    "bench": ["bench", "-o"],
}


def fail_to_write(arguments, output):
    """There is room for a part of the output."""
    finished = heapsake(
        *arguments, output, *(["--", "true"] if arguments[0] == "bench" else []), status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)))
    assert "cannot write" in finished.stderr and "File too large" in finished.stderr


@pytest.mark.parametrize("command", REPLACING)
def test_an_earlier_file_stays_whole(command, tmp_path):
    output = tmp_path / "output"
    output.write_text("earlier")
    fail_to_write(REPLACING[command], output)
    assert output.read_text() == "earlier" and list(tmp_path.iterdir()) == [output]


def test_no_part_of_a_policy_is_left(tmp_path):
    fail_to_write(["policy", TRACE, "-o"], tmp_path / "output")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", [
    "report", "report --json", "why --leaks", "diff", "policy", "check --max-peak 1GB"])
def test_a_full_standard_output_is_an_error(command):
    with open("/dev/full", "w") as full:
        assert "cannot write" in heapsake(*command.split(), TRACE, stdout=full, status=2).stderr


def end_by(ending, process):
    """Signals the whole process group, as a terminal does."""
    resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
    os.killpg(process.pid, ending)
    return process.wait(TIMEOUT_SECONDS)


@pytest.mark.parametrize("ending", ENDINGS, ids=lambda ending: ending.name)
@pytest.mark.parametrize("arguments", [
    "export - --format csv -o output", "export - --format csv --size 1.. -o output",
    "report - --size 1..", "check --no-leaks /dev/stdin"])
def test_a_command_that_dies_reading_a_pipe_leaves_nothing(arguments, ending, tmp_path):
    with started(HEAPSAKE, *arguments.split(), stdin=subprocess.PIPE, text=False, cwd=tmp_path,
                 env={"TMPDIR": tmp_path}) as process:
        # More than a pipe holds, so it has begun to read once this returns.
        process.stdin.write(bytes(200000))
        assert end_by(ending, process) == -ending
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("ending", ENDINGS, ids=lambda ending: ending.name)
@pytest.mark.parametrize("arguments", ["check --no-leaks", "bench -o -"])
def test_a_command_that_dies_recording_leaves_nothing(arguments, ending, tmp_path):
    with started(HEAPSAKE, *arguments.split(), "--", "sh", "-c", "echo started >&2; exec sleep 600",
                 env={"TMPDIR": tmp_path}) as process:
        assert process.stderr.readline() == "started\n" and list(tmp_path.iterdir())
        assert end_by(ending, process) != 0
    wait_until(lambda: not list(tmp_path.iterdir()))


@pytest.mark.parametrize("arguments, status", [
    ("report --size 64..", 0), ("check --max-peak 1", 1)])
def test_a_pipe_is_read_twice_as_a_file_is(arguments, status, tmp_path):
    piped = heapsake(*arguments.split(), "-", input=TRACE.read_bytes(), text=False, status=status,
                     env={"TMPDIR": tmp_path}).stdout.decode()
    assert piped == heapsake(*arguments.split(), TRACE, status=status).stdout
    assert re.search(r" at \w+\.c:\d+", piped) and list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("path, name", [("-", "the standard input"), ("/dev/stdin", "/dev/stdin")])
@pytest.mark.parametrize("arguments", [
    "report --size 1..", "export --format csv --size 1..", "check --no-leaks"])
def test_a_pipe_that_is_no_trace_is_named_and_not_its_copy(arguments, path, name):
    said = heapsake(*arguments.split(), path, input="words " * 100, status=2).stderr
    assert said.startswith(f"heapsake: {name} is not a heapsake trace")


@pytest.mark.parametrize("path", ["-", "/dev/stdin"])
@pytest.mark.parametrize("option, status", [("--process", 2), ("--owner", 3)])
def test_a_pipe_that_lacks_a_name_is_named_and_not_its_copy(option, status, path):
    said = heapsake("report", path, "--size", "1..", option, "nobody", input=TRACE.read_bytes(),
                    text=False, status=status).stderr.decode()
    assert said.startswith(f"heapsake: {path} has no ")


def test_a_missing_temporary_folder_is_named(tmp_path):
    for arguments in "report - --size 1..", "check --no-leaks -- true":
        said = heapsake(*arguments.split(), env={"TMPDIR": tmp_path / "none"}, status=2).stderr
        assert f"in {tmp_path}/none: No such file or directory; set TMPDIR to another" in said


@pytest.mark.parametrize("option", ["--junit", "--markdown"])
def test_check_spares_its_trace(option, tmp_path):
    trace = tmp_path / "trace"
    check = ["check", "--max-peak", "1GB", option, trace]
    for source in (["-o", trace, "--", "true"], [trace]):
        assert "the trace itself" in heapsake(*check, *source, status=2).stderr
        assert report(trace)["complete"]


@pytest.mark.parametrize("arguments", [
    "check --policy input --junit input -- true", "check --policy input --markdown ./input -- true",
    "check --policy input -o input -- true", "bench --suite input -o input -- true",
    "check --no-leaks --suppressions input --junit input -- true"])
def test_a_file_of_settings_is_spared(arguments, tmp_path):
    text = {"--policy": '{"no_leaks": true}', "--suite": "{}"}.get(arguments.split()[1], "leak:x")
    (tmp_path / "input").write_text(text)
    assert "itself: choose another" in heapsake(*arguments.split(), cwd=tmp_path, status=2).stderr
    assert (tmp_path / "input").read_text() == text


@pytest.mark.parametrize("arguments, text", [
    (["policy", TRACE, "-o"], '"schema"'),
    (["check", TRACE, "--max-peak", "1GB", "--junit"], "<testsuites>"),
    (["check", TRACE, "--max-peak", "1GB", "--markdown"], "### heapsake check")])
def test_a_dash_is_the_standard_output(arguments, text, tmp_path):
    assert text in heapsake(*arguments, "-", cwd=tmp_path).stdout
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("option", ["--junit", "--markdown"])
def test_json_has_the_standard_output_to_itself(option):
    finished = heapsake("check", TRACE, "--max-peak", "1GB", "--json", option, "-", status=2)
    assert f"{option} and --json" in finished.stderr and not finished.stdout


@pytest.mark.parametrize("command", ["record", "check --max-peak 1GB"])
def test_a_recording_cannot_go_to_a_dash(command, tmp_path):
    """To read it back would be to judge whatever is on stdin."""
    with open(TRACE, "rb") as other:
        finished = heapsake(*command.split(), "-o", "-", "--", "true", stdin=other, cwd=tmp_path,
                            status=2)
    assert "stdout" in finished.stderr and list(tmp_path.iterdir()) == []

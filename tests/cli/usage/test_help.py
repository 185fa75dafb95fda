"""Every command describes itself, with an example that works."""
import re
import shlex
import shutil
import socket
import urllib.parse

import attaching
import outside
import pytest

from help_text import COMMANDS, examples_of, help_of, options_of
from support import SOURCE, heapsake, only, phase, program, record, report, started, wait_until
from viewer import serving, view

pytestmark = pytest.mark.quick

# Their examples need a program that is still running, or run until they are interrupted.
TESTED_APART = ["attach", "ctl", "view"]


def test_the_overview_has_every_command():
    assert len(COMMANDS) >= 13
    assert sorted(re.findall(r"^  (\w+)  ", help_of(), re.MULTILINE)) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_the_ways_to_ask(command):
    text = help_of(command)
    assert text.startswith(f"usage: heapsake {command} ")
    assert heapsake("help", command).stdout == heapsake(command, "-h").stdout == text
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize("command", COMMANDS)
def test_the_rows_are_the_options(command):
    source = (SOURCE / "analyzer" / "cmd" / f"{command}.c").read_text()
    if "RECORD_OPTIONS(" in source:
        source += (SOURCE / "analyzer" / "cmd" / "recording.h").read_text()
    own = set(re.findall(r'(?:\{|_OPTION\()"([\w-]+)", (?:\.|\'\w\'|SENTINEL_)', source))
    assert own and {f"--{name}" for name in own} <= set(options_of(command))
    for option, value in options_of(command).items():
        complaint = heapsake(command, option if value else f"{option}=1", status=2).stderr
        assert f"{option} {'needs a' if value else 'takes no'} value" in complaint


@pytest.fixture(scope="module")
def named_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    shutil.copy(program("specimen.c"), folder / "server")
    record("run.trace", "./server", cwd=folder)
    heapsake("bench", "--runs", 1, "-o", "before.jsonl", "--", "./server", cwd=folder)
    shutil.copy(folder / "before.jsonl", folder / "after.jsonl")
    return folder


def examples(*asked):
    """The arguments of each example in the help of a command, or in the overview."""
    lines = [shlex.split(line) for line in examples_of(*asked)]
    assert lines[0][:1 + len(asked)] == ["heapsake", *asked]
    for _, command, *words in lines:
        own = words[:words.index("--")] if "--" in words else words
        assert {word for word in own if word.startswith("--")} <= set(options_of(command))
    return [line[1:] for line in lines]


@pytest.mark.parametrize(
    "asked", [[], *([command] for command in COMMANDS if command not in TESTED_APART)], ids=str)
def test_the_examples_work(asked, named_files, tmp_path):
    folder = shutil.copytree(named_files, tmp_path / "copy")
    for arguments in examples(*asked):
        heapsake(*arguments, cwd=folder)


def test_the_examples_of_ctl_mark_a_phase_and_take_a_checkpoint(tmp_path):
    trace = tmp_path / "run.trace"
    with outside.server(trace) as server:
        for arguments in examples("ctl"):
            heapsake(*arguments, cwd=tmp_path)
            server.say("a")  # which allocates 1000 bytes
    process = outside.the_process(trace)
    assert phase(process, "load")["finished"] and phase(process, "load")["retained_bytes"] == 1000
    assert outside.hits(process, "loaded")["live"] == 2


@attaching.NEEDS_X86_64
def test_the_examples_of_attach_trace_a_process(tmp_path):
    for _, _, *options in examples("attach"):
        with started("sleep", 600) as sleeper:
            wait_until(lambda: "nanosleep" in attaching.call_of(sleeper.pid))
            with attaching.attached(sleeper.pid, *options, cwd=tmp_path):
                pass
        assert only(report(tmp_path / options[-1])["processes"])["pid"] == sleeper.pid


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_the_examples_of_view_serve_the_trace(named_files, monkeypatch):
    monkeypatch.chdir(named_files)
    for _, *arguments in examples("view"):
        # The example's own port may be in use on this machine.
        port = arguments[arguments.index("--port") + 1] = free_port()
        with serving(*arguments) as url:
            assert urllib.parse.urlsplit(url).port == port
            assert view(url)["peak"]["bytes"] == report("run.trace")["combined_peak_bytes"] > 0

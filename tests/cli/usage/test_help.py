"""Every command describes itself, with an example that works."""
import re
import shlex
import shutil

import pytest

from help_text import COMMANDS, examples_of, help_of, options_of
from support import SOURCE, heapsake, program, record

# They need a program that is still running, or run until they are interrupted.
NOT_RUN = {"ctl", "view"}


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
    own = set(re.findall(r'\{"([\w-]+)", (?:no|required)_argument', source))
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


@pytest.mark.parametrize("asked", [[], *([command] for command in COMMANDS)], ids=str)
def test_the_examples_work(asked, named_files, tmp_path):
    folder = shutil.copytree(named_files, tmp_path / "copy")
    examples = [shlex.split(line) for line in examples_of(*asked)]
    assert examples[0][:1 + len(asked)] == ["heapsake", *asked]
    for _, command, *words in examples:
        own = words[:words.index("--")] if "--" in words else words
        assert {word for word in own if word.startswith("--")} <= set(options_of(command))
        # Options are judged in order, so a --help at the end is reached only past good ones.
        heapsake(command, *words, *["--help"] * (command in NOT_RUN), cwd=folder)

"""A user who meets unnamed frames is told how to name them, and no other user is."""
import pytest
from stripping import symbolize
from support import heapsake, program, record, run

COMMANDS = [["report"], ["why", "--site", "."], ["explain"], ["diff"]]


def hint(modules):
    return f"To name the frames of {modules}: heapsake symbolize TRACE --debug-dir FOLDER -o NAMED"


def hints(*arguments):
    return [line for line in heapsake(*arguments).stdout.splitlines() if "To name" in line]


def stripped(path):
    run("strip", program("types/roots.c", "-O2"), "-o", path)
    return path


@pytest.mark.parametrize("command", COMMANDS, ids=lambda words: words[0])
def test_each_command_ends_with_it_until_the_frames_are_named(command, tmp_path, trace):
    record(trace, stripped(tmp_path / "server"), options=["--scan"])
    assert heapsake(*command, trace).stdout.endswith(f"\n\n{hint('server')}\n")
    assert not hints(*command, trace, "--json")
    assert not hints(*command, symbolize(trace, "--debug-dir", program("types/roots.c", "-O2"))[0])


@pytest.mark.parametrize("script, options, modules", [
    (":", [], None),
    (":", ["--process", "sh"], "dash"),
    ("./a; ./b; ./b", [], "b and a"),
    ("./a; ./b; ./b", ["--process", "a"], "a"),
    ("./a; ./b; ./c; ./c", [], "c and 2 more")])
def test_a_small_installed_helper_counts_only_if_it_is_asked_for(script, options, modules, tmp_path,
                                                                 trace):
    for name in "abc":
        stripped(tmp_path / name)
    record(trace, program("names/launcher.c", "-fno-builtin"), script, cwd=tmp_path)
    assert hints("report", trace, *options) == ([hint(modules)] if modules else [])


def test_the_runtimes_unnamed_frames_do_not_count(trace):
    record(trace, program("types/specimen.cpp"))
    assert "libstdc++.so.6+0x" in heapsake("report", trace, "--top", "0").stdout
    assert not hints("report", trace)

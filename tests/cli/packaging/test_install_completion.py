"""What the installed completion offers, in a real bash on a terminal."""
import contextlib
import os
import pty
import select
import shlex

import pytest

from help_text import COMMANDS, options_of
from installed import installation
from support import TIMEOUT_SECONDS, started

LIBRARY = "/usr/share/bash-completion/bash_completion"
FILES = ["run.trace"]


@contextlib.contextmanager
def shell(folder, setup):
    """Gives a function from the start of a command line to the words that could come next."""
    ours, theirs = pty.openpty()
    tree = installation()
    environment = {"PATH": f"{tree.find('bin/heapsake').parent}:/usr/bin:/bin", "TERM": "dumb",
                   "XDG_DATA_DIRS": tree.find("completions/heapsake").parents[2], "HOME": folder,
                   "HISTFILE": "", "INPUTRC": "/dev/null"}

    def answer(keys):
        os.write(ours, keys.encode())
        output = b""
        while b":END" not in output:
            assert select.select([ours], [], [], TIMEOUT_SECONDS)[0], output
            output += os.read(ours, 4096)
        return output.decode().rsplit("BEGIN:", 1)[1].split(":END")[0]

    def complete(line):
        # Escape and * inserts every completion, and the line then becomes printf's arguments.
        typed = answer(f"{line}\x1b*\x01show \n").split()
        return sorted(typed[len(line.split(" ")) - 1:])

    with started("bash", "--norc", "--noprofile", "-i", stdin=theirs, stdout=theirs, stderr=theirs,
                 cwd=folder, env=environment):
        answer(f"""show() {{ printf '%s:%s:%s' BEGIN "$*" END; }}; {setup}; show\n""")
        yield complete
    os.close(ours)
    os.close(theirs)


@pytest.fixture(scope="module", params=["alone", "loaded by bash-completion"])
def complete(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("completion")
    for name in FILES:
        (folder / name).touch()
    script = installation().find("completions/heapsake") if request.param == "alone" else LIBRARY
    assert os.path.exists(script)
    with shell(folder, f"source {shlex.quote(str(script))}") as function:
        yield function


def test_commands_and_their_options(complete):
    assert complete("heapsake ") == sorted([*COMMANDS, "--help", "--version"])
    for command in COMMANDS:
        assert complete(f"heapsake {command} --") == sorted([*options_of(command), "--help"])


@pytest.mark.parametrize("line, offered", [
    ("re", ["record", "report"]),
    ("help w", ["watch", "why"]),
    ("record --allocator ", ["jemalloc", "mimalloc", "system"]),
    ("export --format ", ["csv", "folded", "massif", "otlp", "pprof", "trace-event"]),
    ("export --format=p", ["--format=pprof"]),
    ("export --metric in", ["inuse_objects", "inuse_space"]),
    ("report ", FILES),
    ("report --json ", FILES),
    ("report --html ", FILES),
    ("report --top ", []),
    ("pack -o ", FILES),
    ("ctl ", ["begin", "checkpoint", "end", *FILES]),
    ("ctl run.trace ch", ["checkpoint"]),
    ("record --scan -- printen", ["printenv"]),
    ("record -- ./server ", FILES),
    ("nothing --", ["--help"]),
])
def test_what_comes_next(complete, line, offered):
    assert sorted(set(complete(f"heapsake {line}"))) == offered

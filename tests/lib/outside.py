"""Helpers for the tests that act on a running program from outside."""
import contextlib
import subprocess
from pathlib import Path

import support


def build(source, *flags, **options):
    """Compiles a program of tests/programs/outside."""
    return support.program(f"outside/{source}", "-fno-builtin", *flags, **options)


def ctl(*arguments, **options):
    return support.heapsake("ctl", *arguments, **options)


def recording(trace, *options):
    """What to put before a command to record it."""
    return support.command_line("record", "-o", trace, *options, "--")


def status_of(pid, key):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return dict(line.split(":\t", 1) for line in lines if ":\t" in line)[key]


class Dialogue:
    """A running program that answers each line with a line."""

    def __init__(self, process):
        self.process = process
        self.answers = []

    def hear(self):
        line = self.process.stdout.readline()
        assert line, f"the program has ended: {self.process.stderr.read()}"
        self.answers.append(line.rstrip("\n"))
        return self.answers[-1]

    def say(self, *lines):
        for line in lines:
            self.process.stdin.write(line + "\n")
            self.process.stdin.flush()
            self.hear()
        return self.answers[-1]


@contextlib.contextmanager
def dialogue(*command, **options):
    """Starts a program, which must end quietly and with 0 once its input has."""
    with support.started(*command, stdin=subprocess.PIPE, **options) as process:
        yield Dialogue(process)
        rest = process.communicate(timeout=support.TIMEOUT_SECONDS)
        assert (process.returncode, *rest) == (0, "", "")


@contextlib.contextmanager
def server(trace, habit="idle", options=(), wrapper=()):
    """Records server.c, from the moment at which it is ready."""
    with dialogue(*recording(trace, "--sentinel", "payload=payload", *options), *wrapper,
                  build("server.c"), habit) as talk:
        talk.pid = int(talk.hear())
        yield talk


def names(process):
    """The names of a process's checkpoints."""
    return [entry["name"] for entry in process["checkpoints"]]


def hits(process, name, sentinel="payload"):
    """A sentinel's figures at a checkpoint."""
    return support.checkpoint(process, name)["sentinels"][sentinel]


def the_process(trace):
    """The report on the one process of a trace."""
    return support.only(support.report(trace)["processes"])

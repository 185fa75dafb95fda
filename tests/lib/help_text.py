"""Reads what `--help` says, for the tests of it and of what is made from it."""
import functools
import re

from support import SOURCE, heapsake

# From the source, so that a command that the overview leaves out fails a test.
COMMANDS = sorted(name for path in (SOURCE / "analyzer" / "cmd").glob("*.c") for name in re.findall(
    r"^const struct command (\w+)_cmd =", path.read_text(), re.MULTILINE))


@functools.cache
def help_of(*command):
    return heapsake(*command, "--help").stdout


def options_of(command):
    """The long options that have a row, each with its value's name or with ''."""
    return dict(re.findall(r"^  (?:-\w, )?(--[\w-]+) ?(\S*)", help_of(command), re.MULTILINE))


def examples_of(*command):
    return [line.strip() for line in help_of(*command).split("\nExample:\n")[1].splitlines()]

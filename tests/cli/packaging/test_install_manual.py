"""The installed manual says all that its sources say, and groff has no warning about it."""
import re

import pytest

from help_text import COMMANDS, help_of
from installed import installation, words
from support import SOURCE, run

FUNCTIONS = re.findall(r"void (heapsake_\w+)\(", (SOURCE / "include" / "heapsake.h").read_text())
UNICODE = {"LC_ALL": "C.UTF-8", "MANWIDTH": 100, "MANOPT": "", "MAN_KEEP_FORMATTING": ""}


def man(*arguments):
    result = run("man", "--warnings=w", "-M", installation().find("man1/heapsake.1").parents[1],
                 *arguments, env=UNICODE, cwd="/")
    assert result.stderr == ""
    return result.stdout


def assert_has_in_order(page, source):
    rest = iter(words(page.lower()))
    for word in words(source.lower()):
        assert word in rest, f"{word} is missing, or out of order"


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command(command):
    page = man(1, f"heapsake-{command}")
    assert re.findall(r"^[A-Z][A-Z ]+$", page, re.MULTILINE) == [
        "NAME", "SYNOPSIS", "DESCRIPTION", "OPTIONS", "EXAMPLES", "SEE ALSO"]
    text, example = help_of(command).removeprefix("usage:").split("\nExample:\n")
    assert_has_in_order(page, text)
    assert all(f"{line}\n" in page for line in example.splitlines())


def test_the_overview():
    page = man(1, "heapsake")
    assert all(f"heapsake-{command}(1)" in page for command in COMMANDS)
    assert "HEAPSAKE_OUTPUT" in page and "heapsake(3)" in page


def test_the_api():
    page = man(3, "heapsake")
    assert "void heapsake_pool_alloc(const void *block, size_t size);" in page
    assert re.findall(r"^ +void (heapsake_\w+)\(.*\);$", page, re.MULTILINE) == FUNCTIONS
    guide = (SOURCE / "docs" / "api.md").read_text()
    markup = r"\A# .*|^\|.*\n\|[-|]+$|^```.*|^- |\]\(.*?\)"
    assert_has_in_order(page, re.sub(markup, " ", guide, flags=re.MULTILINE))
    assert not re.search(r"`|\]\(|\|---|\*\*\w", page)


def test_each_function_leads_to_the_api():
    page = installation().find("man3/heapsake.3")
    assert len(FUNCTIONS) >= 12
    assert man("--where", 3, *FUNCTIONS).split() == [str(page)] * len(FUNCTIONS)
    assert re.findall(r'"(\w+) - ', run("lexgrog", page, env=UNICODE).stdout) == FUNCTIONS

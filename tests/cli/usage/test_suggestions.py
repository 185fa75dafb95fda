"""A slip in a command, an option or a value gets a suggestion, and a wild guess gets none."""
import pytest

from help_text import COMMANDS, options_of
from support import SOURCE, heapsake

pytestmark = pytest.mark.quick

TRACE = SOURCE / "tests" / "traces" / "version-1.trace"


def complaint(line):
    result = heapsake(*(TRACE if word == "TRACE" else word for word in line.split(" ")),
                      status=None)
    assert result.returncode in (2, 3)
    return result.stderr


@pytest.mark.parametrize("line, meant", [
    ("reprot TRACE", "report"), ("wyh", "why"), ("rec", "record"), ("Check", "check"),
    ("help exprot", "export"), ("--verison", "--version"), ("version", "--version"),
    ("report TRACE --josn", "--json"), ("report --json TRACE --tpo=3", "--top"),
    ("report --json -json TRACE", "--json"), ("report TRACE ---json", "--json"),
    ("report - --JSON", "--json"), ("record --sent a=b -- true", "--sentinel"),
    ("check --leaks TRACE", "--no-leaks"),
    ("record --allocator mimaloc -- true", "mimalloc"), ("ctl TRACE chekpoint a", "checkpoint"),
    ("ctl begn load", "begin"), ("export TRACE --format prof", "pprof"),
    ("export TRACE --at peek", "peak"), ("export TRACE --metric alloc-space", "alloc_space"),
    ("export TRACE --signal trace", "traces"), ("report TRACE --live paek", "peak"),
    ("report TRACE --process speciman", "specimen"), ("watch TRACE --process speciman", "specimen"),
    ("report TRACE --in-phase lod", "load"), ("report TRACE --owner cach", "cache"),
    ("why TRACE --sentinel secert", "secret"), ("why TRACE --leaks --checkpoint exti", "exit"),
    ("why TRACE --sentinel secret --root cash", "cache"), ("why TRACE --phase fork", "load/fork"),
    ("diff TRACE --from loded --to exit", "loaded"), ("diff TRACE --to exti", "exit"),
    ("export TRACE --format csv --phase load --owner trsh", "trash"),
])
def test_a_slip(line, meant):
    assert f'; did you mean "{meant}"?\n' in complaint(line)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_suggests_its_own_options(command):
    option = max(options_of(command), key=len)
    assert f'{command} does not take {option}x; did you mean "{option}"?' in complaint(
        f"{command} {option}x")


@pytest.mark.parametrize("line", [
    "frobnicate", "", "report --frobnicate", "report -x", "report --=1", "ctl", "ctl TRACE begin",
    "export TRACE --format xml", "why TRACE --sentinel password", "diff TRACE --to loaded",
    pytest.param("report --" + "j" * 5000, id="long")])
def test_nothing_is_near(line):
    assert "did you mean" not in complaint(line)

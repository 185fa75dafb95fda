"""Runs `heapsake explain`, and checks what every answer of it must have."""
import json
import shlex

from support import HEAPSAKE, heapsake, run

KINDS = {
    "leak", "cycle", "growth", "holder", "spike", "churn", "fragmentation", "mappings", "threads"
}


def explained(trace, *command, options=(), **run_options):
    """The JSON for a command, whose trace is kept in `trace`, or else for that trace."""
    arguments = ["-o", trace, *options, "--", *command] if command else [*options, trace]
    document = json.loads(heapsake("explain", "--json", *arguments, **run_options).stdout)
    sizes = [finding["bytes"] for finding in document["findings"]]
    assert sizes == sorted(sizes, reverse=True)
    assert {finding["kind"] for finding in document["findings"]} <= KINDS
    return document


def of_kind(document, *kinds):
    return [finding for finding in document["findings"] if finding["kind"] in kinds]


def line_of(finding):
    return finding["frames"][finding["user_frame"]]


def screen_of(trace, *options):
    """The text, once it is seen to fit a screen. Only a command may be wider."""
    lines = heapsake("explain", trace, *options).stdout.splitlines()
    assert len(lines) <= 60
    assert all(len(line) <= 120 or line.startswith("  more  heapsake ") for line in lines)
    return "\n".join(lines)


def follow(finding):
    """What the finding's command prints, run by a shell."""
    first, rest = finding["command"].split(" ", 1)
    assert first == "heapsake"
    return run("sh", "-c", f"{shlex.quote(str(HEAPSAKE))} {rest}").stdout

"""Holds what a page of the manual shows against what its commands print."""
import re


def commands_of(text):
    """Each command, and the output that is shown for it."""
    return re.findall(r"(?ms)^\$ (.*?[^\\])\n(.*?)(?=^\$ |^```)", text)


def without_figures(text):
    lines = [re.sub(r"\b\d[\d.,]*( ([KM]iB|B|m?s)\b)?|\s", "", line) for line in text.splitlines()]
    return [line for line in lines if line not in ("", "…")]


def check_shown(shown, output):
    for line in without_figures(shown):
        assert any(each.startswith(line) for each in without_figures(output)), output

"""Stripped programs, and the standard for a symbolized trace: the same run with debug info."""
import json
import re
import shutil

import forge
from support import heapsake, record, run
from trace_reader import frames

NAME_ENTRIES = {5, 6, *range(11, 18)}
QUESTIONS = [("report", "--json", "--top", "0"), ("report", "--top", "0"), ("explain", "--json"),
             ("why", "--json", "--top", "0", "--site", ".", "--checkpoint", "held"),
             ("why", "--leaks"), ("diff", "--json", "--top", "0", "--to", "exit")]


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path, env={"LC_ALL": "C"}).stdout)[1]


def entries(trace):
    """The kind, the numbers and the bytes of each entry."""
    for frame in frames(trace.read_bytes()[len(forge.HEADER):]):
        frame.varint()
        while frame.more():
            kind, numbers, data = frame.note()
            yield kind, numbers[:-12], data


def rewrite(trace, target, kept):
    """Writes a trace with the header of another, and with these entries."""
    parts = forge.parts(forge.entry(kind, *numbers, data=data) for kind, numbers, data in kept)
    target.write_bytes(trace.read_bytes()[:len(forge.HEADER)] + b"".join(
        forge.compressed(forge.varint(number) + part) for number, part in enumerate(parts) if part))
    return target


def answers(trace):
    """What the commands say of a trace, with their exit statuses."""
    results = [heapsake(command, trace, *options, status=None) for command, *options in QUESTIONS]
    assert results[0].returncode == 0, results[0].stderr
    texts = [(each.returncode, each.stdout.replace(str(trace), "TRACE")) for each in results]
    return [(status, json.loads(text) if text.startswith("{") else text) for status, text in texts]


def symbolize(trace, *options, **run_options):
    """The named trace, and what the command has printed."""
    named = trace.with_name(f"named-{trace.name}")
    return named, heapsake("symbolize", trace, *options, "-o", named, **run_options).stdout


class StrippedRun:
    """A run of a stripped copy of `whole`. `ideal` is what the commands would have said of it, had
    the copy not been stripped."""

    def __init__(self, whole, folder, *arguments, options=("--scan",)):
        self.whole, self.id = whole, build_id(whole)
        self.binary, self.trace = folder / "server", folder / "run.trace"
        self.strip()
        record(self.trace, self.binary, *arguments, options=options)
        # A trace that has no names gets them as it is read, in the way that `record` adds them.
        bare = rewrite(self.trace, folder / "bare.trace",
                       (each for each in entries(self.trace) if each[0] not in NAME_ENTRIES))
        shutil.copy(whole, self.binary)
        heapsake("pack", bare, "-o", folder / "ideal.trace")
        self.ideal = answers(folder / "ideal.trace")
        self.strip()

    def strip(self, target=None):
        run("strip", self.whole, "-o", target or self.binary)

    def debug_file(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        run("objcopy", "--only-keep-debug", "--compress-debug-sections", self.whole, path)
        return path

    def in_tree(self, folder, suffix=".debug"):
        """Its place in a .build-id tree."""
        return folder / ".build-id" / self.id[:2] / (self.id[2:] + suffix)

"""Helpers for the tests of `bench` and `compare`: results files, and how to make and read them."""
import json

from support import heapsake, program


def steps(*words):
    """The command that takes these steps; see programs/results/steps.c."""
    return [program("results/steps.c"), *words]


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def bench(folder, *command, suite=None, options=("--warmup", 0, "--runs", 1), **run_options):
    """Runs a bench into folder/results.jsonl. The finished run also has `metadata` and `runs`."""
    path = folder / "results.jsonl"
    if suite is not None:
        (folder / "suite.json").write_text(suite if isinstance(suite, str) else json.dumps(suite))
        options = ["--suite", folder / "suite.json", *options]
    result = heapsake("bench", "-o", path, *options, "--", *command, cwd=folder, **run_options)
    result.metadata, *result.runs = read_lines(path) if path.exists() else [None]
    return result


def run_line(iteration=1, **fields):
    """A run as another harness might write it."""
    return {"fixture": "text", "count": 10, "payload_bytes": 256, "iteration": iteration,
            "output_sha256": "ab" * 32, **fields}


def results(*runs, **metadata):
    """The text of a file with these runs, which are numbered in order."""
    lines = [metadata or {"otp": "27"}, *(run_line(**{"iteration": number, **fields})
                                          for number, fields in enumerate(runs, 1))]
    return "".join(json.dumps(line) + "\n" for line in lines)


def compare(folder, baseline, candidate, *options, **run_options):
    """Compares two files with these contents, as before.jsonl and after.jsonl."""
    for name, content in ("before.jsonl", baseline), ("after.jsonl", candidate):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return heapsake("compare", "before.jsonl", "after.jsonl", *options, cwd=folder, **run_options)


def compared(folder, baseline, candidate, *options, **run_options):
    """The parsed `compare --json`."""
    return json.loads(
        compare(folder, baseline, candidate, "--json", *options, **run_options).stdout)


def rows(text):
    """The lines of a text, each with its runs of spaces as one."""
    return [" ".join(line.split()) for line in text.splitlines()]

"""The traces that several scripts of tests/browser open, as run_page_cases takes them."""
import json
import shutil

from support import BUILD, SOURCE, heapsake, program, record

EXAMPLES = BUILD / "examples"


def snapshot(path):
    record(path, EXAMPLES / "snapshot" / "snapshot", "--variant", "retaining")
    return {"why": json.loads(heapsake("why", path, "--sentinel", "replay", "--json").stdout)}


def wrapped(path):
    record(path, program("wrapped_calls.cpp"))
    return {"why": heapsake("why", path, "--sentinel", "name", "--checkpoint", "full").stdout}


def shapes(*options, flags=()):
    return lambda path: record(path, program("call_shapes.c", *flags), options=options)


def timeline(shape, *options):
    return lambda path: record(path, program("timeline_shapes.c"), shape, options=options)


def cut(path):
    record(path, "ls")
    path.write_bytes(path.read_bytes()[:path.stat().st_size // 2])


RECIPES = {
    "spike": timeline("spike"),
    "phases": timeline("phases"),
    "kin": timeline("family"),
    "ring": timeline("ring", "--sample", "4096"),
    "unsampled": lambda path: record(path, "ls", options=["--sample", "1GiB"]),
    "cut": cut,
    "capped": timeline("long", "--max-size", "1MiB"),
    "snapshot": snapshot,
    "wrapped": wrapped,
    "shapes": shapes("--scan"),
    "stackless": shapes("--no-stacks"),
    "stripped": shapes(flags=["-s"]),
    "sampled": shapes("--sample", "4096"),
    "family": lambda path: record(
        path, EXAMPLES / "workers" / "workers", "--processes", "--records", "50"),
    "forked": lambda path: record(path, program("specimen.c")),
    "exec": lambda path: record(path, "env", program("call_shapes.c")),
    "killed": lambda path: record(path, "sh", "-c", "kill -9 $$", status=None),
    "idle": lambda path: record(path, "true"),
    "long": lambda path: record(path, program("long_lists.c"), options=["--scan"]),
    "cycles": lambda path: record(
        path, program("types/owners.cpp", "-O0"), "cycles", options=["--scan"]),
    "python": lambda path: shutil.copy(SOURCE / "tests/traces/version-1-python.trace", path),
}


def common_traces(folder, *names):
    traces = {}
    for name in names:
        facts = RECIPES[name](folder / name)
        traces[name] = {"path": folder / name, **(facts if isinstance(facts, dict) else {})}
    return traces

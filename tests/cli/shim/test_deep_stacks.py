"""Stacks that are too deep to keep whole, or too many for the shim's caches."""
import collections
import functools
import random

import pytest

from pythons import python
from support import PROGRAMS, only, program, record, report

SOURCES = {"c": PROGRAMS / "deep_paths.c", "python": PROGRAMS / "python/deep_paths.py"}


def journey(depths, seed=1):
    """A script that goes to each depth in turn, and the path by which it is at each."""
    chance = random.Random(seed)
    script, path, paths = "", [], []
    for depth in depths:
        down = chance.choices("lr", k=max(depth - len(path), 0))
        script += "u" * (len(path) - depth) + "".join(down) + "!"
        path = path[:depth] + down
        paths.append("".join(path))
    return script, paths


def follow(language, script, folder):
    (folder / "script").write_text(script)
    command = ([program("deep_paths.c")] if language == "c"
               else [python(language), "-S", SOURCES["python"]])
    assert record(folder / "trace", *command, folder / "script").returncode == 0
    return folder / "trace"


@functools.cache
def turns(language):
    lines = SOURCES["c" if language == "c" else "python"].read_text().splitlines()
    return {number: word[0] for number, line in enumerate(lines, 1)
            for word in ("left", "right") if word in line.split()}


def path_of(site, language):
    """The turns that a site's stack shows, or None if it is not under `follow`."""
    lines = [frame["line"] for frame in site["frames"] if frame["function"] == "follow"]
    return "".join(turns(language)[line] for line in reversed(lines[1:])) if lines else None


def test_more_stacks_than_the_cache_holds(tmp_path):
    chance = random.Random(2)
    script, path, visits = [], "", collections.Counter([""])
    for _ in range(400000):
        step = "u" if len(path) == 12 else chance.choice("lruu" if path else "lr")
        path = path[:-1] if step == "u" else path + step
        script.append(step)
        visits[path] += step != "u"
    sites = only(report(follow("c", "".join(script), tmp_path), "--top", "0")["processes"])["sites"]
    assert len(visits) > 7000
    assert {path_of(site, "c"): site["allocations"] for site in sites
            if site["frames"][0]["function"] == "follow"} == visits


@pytest.mark.parametrize("language, limit", [("c", 8192), ("3.11", 4096), ("3.14", 4096)])
def test_the_innermost_frames_are_exact(language, limit, tmp_path):
    times_limit = [0.9, 1.2, 1.5, 1.499, 3, 2.9, 2.95, 2, 2.5, 1.1, 0.5, 4, 0.01, 4, 3.3, 0.99]
    script, paths = journey(int(limit * times) for times in times_limit)
    document = report(follow(language, script, tmp_path), "--top", len(paths))
    sites = [site for site in only(document["processes"])["sites"]
             if site["allocated_bytes"] >= 10 ** 7]
    sites.sort(key=lambda site: site["allocated_bytes"])
    assert len(sites) == len(paths)
    for site, path in zip(sites, paths):
        found = path_of(site, language)
        assert path.endswith(found) and len(found) >= min(len(path), limit - 1)
        assert site["truncated"] or found == path
        assert site["truncated"] == (len(path) > limit) or limit < len(path) < 1.5 * limit


@pytest.mark.parametrize("language, depth", [("c", 40000), ("3.14", 12000)])
def test_a_level_adds_only_a_few_nodes(language, depth, tmp_path):
    trace = follow(language, journey([depth])[0], tmp_path)
    totals = only(report(trace, "--top", "1")["processes"])["totals"]
    # A stack that shares nothing with the last takes a kilobyte of trace, and more of memory.
    assert trace.stat().st_size < 100 * depth
    assert totals["tracer_bytes"] < 16 << 20


def test_the_line_above_deep_recursion_in_the_interpreter_names_the_site(tmp_path):
    source = ("import json, sys; sys.setrecursionlimit(9999)\n"
              "kept = json.loads('[' * 400 + '{\"key\":' * 400 + '0' + '}' * 400 + ']' * 400)")
    record(tmp_path / "trace", python("3.11"), "-Sc", source, env={"PYTHONMALLOC": "malloc"})
    sites = only(report(tmp_path / "trace", "--top", "0")["processes"])["sites"]
    deep = [site for site in sites if len(site["frames"]) > 300]
    assert len(deep) > 500
    assert {(frame["function"], frame["line"]) for site in deep
            for frame in [site["frames"][site["user_frame"]]]} == {("<module>", 2)}


@pytest.mark.parametrize("version", ["3.11", "3.14"])
def test_native_frames_stay_in_place_under_a_cut(version, tmp_path):
    source = """import sys; sys.setrecursionlimit(99999)
kept = []
def make(size): kept.append(bytes(size))
def down(n, then): return down(n - 1, then) if n else then()
def direct(): make(10 ** 7)
def through_c(): sorted([2 * 10 ** 7], key=make)
for then in 2 * [direct, through_c]:
    down(6000, then)
    sorted([6000], key=lambda n: down(n, then))"""
    record(tmp_path / "trace", python(version), "-Sc", source)
    sites = only(report(tmp_path / "trace", "--top", "4")["processes"])["sites"]
    found = collections.Counter()
    for site in (site for site in sites if site["allocated_bytes"] >= 10 ** 7):
        names = [frame["function"] for frame in site["frames"]]
        found[names.count("builtin_sorted"), "through_c" in names] += site["allocations"]
        assert names[-1] == "down"
    assert found == {(0, False): 4, (1, True): 4}

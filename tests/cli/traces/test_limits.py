"""Past each limit in docs/limits.md, a file is refused quickly and by name."""
import json

import pytest
from forge import (CHECKPOINT_BEGIN, CONTEXT, COUNTER, DESTROYED, FORK_BEGIN, FORK_END, FRAME,
                   LABEL, NAME, PHASE_BEGIN, PHASE_END, ROOT, STACK, SYMBOL, alloc, entry, lane,
                   note, varint, write_trace)
from support import SOURCE, heapsake, only, report

pytestmark = pytest.mark.sanitized

STORED = SOURCE / "tests" / "traces" / "version-1.trace"
SECONDS = 30  # a generous timeout: most cases take a tenth of a second


def named(kind, count, *numbers):
    head = note(kind, *numbers, data=bytes(6))[:-6]
    return [head + b"%06x" % number for number in range(count)]


def owners(count):
    """Records that make `count` owners, "(none)" included, by renaming one key again and again."""
    return [name + note(CONTEXT, 100, 1) for name in named(NAME, count - 1, 1)]


def stack(depth):
    return [note(FRAME, 1), note(STACK, 2, 0, data=varint(1) * 9000),
            note(STACK, 9002, 9001, data=varint(1) * (depth - 9000))]


def long_paths(count):
    return [note(PHASE_BEGIN, data=bytes(16384))] * 16 + [
        phase + note(PHASE_END) for phase in named(PHASE_BEGIN, count)]


# The most that is allowed, the words for it, and the entries of a trace with this many.
TRACE_LIMITS = {
    "lanes": (1 << 17, "131,072 lanes", lambda count: (
        part for number in range(count) for part in lane([b"\x06"], number))),
    "note": (1 << 14, "16,384 bytes in a note", lambda count: lane(
        [note(PHASE_BEGIN, data=b"x" * count)])),
    "stack": (1 << 14, "16,384 frames in a stack", lambda count: lane(stack(count))),
    "inlining": (256, "256 functions inlined", lambda count: [
        entry(SYMBOL, 1, 1, data=b"\x03f\0f.c\0" * count)]),
    "labels": (1 << 14, "16,384 labels", lambda count: lane(named(LABEL, count, 6))),
    "forks": (1 << 12, "4,096 forks under way", lambda count: lane([note(FORK_BEGIN)] * count)),
}

# A trace just within one of these limits takes too long, or gigabytes, to replay in a test.
COSTLY_LIMITS = {
    "owners": (1 << 18, "262,144 owners", lambda count: lane(owners(count))),
    "roots": (1 << 16, "65,536 named roots", lambda count: lane(
        [alloc(4096, 1), *named(ROOT, count, 4096)])),
    "paths": (128, "134,217,728 bytes in the distinct paths", lambda count: lane(
        long_paths(count))),
    "phases times owners": (1 << 14, "268,435,456 phases times owners", lambda count: lane(
        [note(PHASE_BEGIN) + note(PHASE_END)] * (count - 1) + owners(1 << 14)
        + [note(PHASE_BEGIN)])),
    "phases times counters": (1 << 14, "268,435,456 phases times owners and counters",
                              lambda count: lane([note(PHASE_BEGIN) + note(PHASE_END)] * count
                                                 + named(COUNTER, 1 << 14) + [note(PHASE_BEGIN)])),
    "checkpoints times roots": (1 << 13, "67,108,864 checkpoints times", lambda count: lane(
        [note(CHECKPOINT_BEGIN)] * (count - 1) + [alloc(4096, 1), *named(ROOT, 1 << 13, 4096)]
        + [note(CHECKPOINT_BEGIN)])),
    "forks times blocks": (1 << 14, "268,435,456 live blocks times forks", lambda count: lane(
        [note(FORK_BEGIN) + note(FORK_END, 1000)] * count + [alloc(16, 1)] * (1 << 14)
        + [note(FORK_BEGIN)])),
}


def refusal(*arguments):
    finished = heapsake(*arguments, status=2, timeout=SECONDS)
    assert finished.stdout == ""
    return finished.stderr


@pytest.mark.parametrize("limit", [*TRACE_LIMITS, *COSTLY_LIMITS])
def test_a_trace_past_a_limit_is_refused(limit, trace):
    most, words, entries = {**TRACE_LIMITS, **COSTLY_LIMITS}[limit]
    assert f"{trace} has more than {words}" in refusal(
        "report", write_trace(trace, entries(most + 1)))


@pytest.mark.parametrize("limit", TRACE_LIMITS)
def test_a_trace_at_a_limit_is_read(limit, trace):
    most, _, entries = TRACE_LIMITS[limit]
    assert only(report(write_trace(trace, entries(most)))["processes"])["complete"]


@pytest.mark.parametrize("command", [
    "check --no-leaks", "export --format pprof -o out", "pack -o out", "policy", "why --leaks",
    "report --html out", "report --size 1..", "watch"])
def test_every_command_refuses(command, trace):
    write_trace(trace, lane([alloc(16, 1), *stack(20000), alloc(16, 1)]))
    finished = heapsake(*command.split(), trace, status=2, cwd=trace.parent)
    assert "frames in a stack" in finished.stderr
    assert list(trace.parent.iterdir()) == [trace]


def test_ids_that_leap_too_far_in_all_are_left_undefined(trace):
    leap = 3000000
    write_trace(trace, lane([
        record for number in (1, 2, 1 << 30) for record in (
            note(FRAME, 1, 7, number), note(STACK, leap * number, 0, data=varint(1)),
            alloc(16, number, leap * number))]))
    process = only(report(trace)["processes"])
    assert "used before the trace defines it" in only(process["warnings"])
    assert {site["allocated_bytes"]: site["frames"][0]["function"]
            for site in process["sites"]} == {1: "", 2 + (1 << 30): "(unknown)"}


def test_the_size_of_a_destroyed_block_costs_no_time(trace):
    write_trace(trace, lane([alloc(4096, 1), alloc((1 << 30) - 3, 300), alloc(3, 20),
                             *[note(DESTROYED, 1 << 40, 1 << 40)] * 10000,
                             note(DESTROYED, 8192, 1 << 32)]))
    finished = heapsake("report", trace, "--json", timeout=SECONDS)
    assert only(json.loads(finished.stdout)["processes"])["totals"]["unfreed_bytes"] == 301


def reading(kind, path):
    return {"policy": ["check", "--policy", path, STORED],
            "suppressions": ["check", "--no-leaks", "--suppressions", path, STORED],
            "results": ["compare", path, path],
            "suite": ["bench", "--suite", path, "-o", path.parent / "out", "--", "true"]}[kind]


@pytest.mark.parametrize("kind, mebibytes, words", [
    ("policy", 16, "16.0 MiB"), ("suppressions", 16, "16.0 MiB"), ("suite", 16, "16.0 MiB"),
    ("results", 256, "256 MiB")])
def test_a_text_file_that_is_too_large(kind, mebibytes, words, tmp_path):
    with open(tmp_path / "file", "wb") as file:
        file.truncate((mebibytes << 20) + 1)
    assert f"too large: the limit is {words}" in refusal(*reading(kind, tmp_path / "file"))


DEEP = '{"a":' * 33 + "1" + "}" * 33


@pytest.mark.parametrize("kind, content, words", [
    ("policy", DEEP, "nested too deeply: the limit is 32"),
    ("results", DEEP, "nested too deeply: the limit is 32"),
    ("suite", DEEP, "nested too deeply: the limit is 32"),
    ("suppressions", "leak:a\n" * 100001, ":100001: there are too many suppressions"),
    ("policy", {"suppressions": [{"file": "a"}] * 100001}, "suppressions: the limit is 100000"),
    ("policy", {"suppression_files": ["/dev/null"] * 257}, "too many files: the limit is 256"),
    ("results", {"parameters": ["a"] * 257}, '"parameters": the limit is 256'),
    ("suite", {"parameters": [{f"p{n}": 1 for n in range(257)}]}, "parameters: the limit is 256"),
    ("suite", {"parameters": [{"p": n} for n in range(10001)]}, "sets: the limit is 10000"),
], ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "")
def test_a_text_file_with_too_much_in_it(kind, content, words, tmp_path):
    (tmp_path / "file").write_text(content if isinstance(content, str) else json.dumps(content))
    assert words in refusal(*reading(kind, tmp_path / "file"))


def test_a_long_comment_is_cut(tmp_path):
    (tmp_path / "file").write_text("# why\n" * 200000 + "leak:lose_a_block\n")
    finished = heapsake(*reading("suppressions", tmp_path / "file"), "--json", timeout=SECONDS)
    assert only(json.loads(finished.stdout)["suppressions"])["reason"] == "why " * 1024

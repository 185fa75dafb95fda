"""A trace that is missing, foreign, cut or damaged gets a message, and what is whole is read."""
import json
import os
import random
import shutil
import struct

import pytest
from hazards import build, made_by, preloaded, reasons
from support import heapsake, only, record, report, run

pytestmark = pytest.mark.sanitized

HEADER_SIZE = 20
FRAME_MAGIC = b"\x28\xb5\x2f\xfd"
ROUNDS = 60000


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """The bytes of a trace with several frames, and its report."""
    path = tmp_path_factory.mktemp("sound") / "trace"
    record(path, build("two_spells.c"), ROUNDS)
    assert path.read_bytes().count(FRAME_MAGIC) >= 3
    return path.read_bytes(), report(path)


@pytest.fixture(scope="module")
def sound_folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "folder"
    run(build("children.c"), "fork", env=preloaded(path))
    return path


def refusal(path):
    finished = heapsake("report", path, status=2)
    assert finished.stdout == "" and str(path) in finished.stderr
    return finished.stderr


def test_a_missing_trace(trace):
    assert "No such file" in refusal(trace)


def test_a_folder_with_no_trace(tmp_path):
    assert "no trace in it" in refusal(tmp_path)


@pytest.mark.parametrize("contents, message", [
    (b"", "is empty"),
    (b"x", "is not a heapsake trace"),
    (b'{"schema": 1, "processes": []}\n', "is not a heapsake trace"),
    (bytes(100000), "is not a heapsake trace"),
    (FRAME_MAGIC + bytes(100), "is not a heapsake trace"),
], ids=["empty", "byte", "json", "zeros", "zstd"])
def test_a_foreign_file(contents, message, trace):
    trace.write_bytes(contents)
    assert message in refusal(trace)


def test_a_newer_version(sound, trace):
    trace.write_bytes(sound[0][:HEADER_SIZE - 4] + struct.pack("<I", 999) + sound[0][HEADER_SIZE:])
    assert "version 999" in refusal(trace) and "upgrade" in refusal(trace)


def test_a_folder_of_a_newer_version(sound_folder, trace):
    shutil.copytree(sound_folder, trace)
    with open(min(trace.iterdir()), "r+b") as file:
        file.seek(8)
        file.write(struct.pack("<I", 999))
    assert "upgrade" in refusal(trace)


def test_one_file_of_a_folder(sound_folder):
    assert "give its folder" in refusal(min(sound_folder.iterdir()))


def test_cut_inside_the_header(sound, trace):
    for size in range(1, HEADER_SIZE):
        trace.write_bytes(sound[0][:size])
        assert "cut short" in refusal(trace)


def frame_starts(contents):
    return [at for at in range(len(contents)) if contents.startswith(FRAME_MAGIC, at)]


def allocations(result):
    return sum(process["totals"]["allocations"] for process in result["processes"])


def test_cut_anywhere_else(sound, trace):
    contents, whole = sound
    size = len(contents)
    edges = {start + step for start in frame_starts(contents)[:4] for step in (0, 1, 4, 9)}
    counts = []
    for cut in sorted({*edges, *range(HEADER_SIZE, size, size // 30), size - 4, size - 1}):
        trace.write_bytes(contents[:cut])
        result = report(trace)
        assert "cut short" in reasons(result)
        counts.append(allocations(result))
    assert counts == sorted(counts) and counts[0] == 0 < counts[-1] <= allocations(whole)
    assert "incomplete" in heapsake("report", trace).stdout.lower()


def flipped(contents, offset, bit):
    return contents[:offset] + bytes([contents[offset] ^ 1 << bit]) + contents[offset + 1:]


def test_a_flipped_bit_in_the_header(sound, trace):
    for offset in range(HEADER_SIZE):
        trace.write_bytes(flipped(sound[0], offset, offset % 8))
        assert any(cause in refusal(trace) for cause in ("not a heapsake", "damaged", "newer"))


def test_a_flipped_bit_is_noticed_or_changes_nothing(sound, trace):
    contents, whole = sound
    choose = random.Random(1)
    noticed = 0
    for offset in [*range(HEADER_SIZE, HEADER_SIZE + 12),
                   *choose.sample(range(HEADER_SIZE, len(contents)), 50)]:
        trace.write_bytes(flipped(contents, offset, choose.randrange(8)))
        result = report(trace)
        # zstd has bits that it does not use, and more than one way to say the same.
        assert result == whole or "damaged" in reasons(result)
        assert allocations(result) <= allocations(whole)
        noticed += result != whole
    assert noticed


def test_what_follows_a_lost_frame_is_read(sound, trace):
    contents, whole = sound
    starts = frame_starts(contents)
    trace.write_bytes(contents[:starts[1]])
    before = allocations(report(trace))
    trace.write_bytes(contents[:starts[1]] + contents[starts[2]:])
    result = report(trace)
    assert f"damaged at byte {starts[1]}" in reasons(result)
    assert not only(result["processes"])["complete"]
    assert before < allocations(result) <= allocations(whole)


@pytest.mark.parametrize("tail", ["junk", "again"])
def test_something_after_the_end(tail, sound, trace):
    contents, whole = sound
    trace.write_bytes(contents + (contents if tail == "again" else b"junk"))
    result = report(trace)
    assert "damaged" in reasons(result)
    assert allocations(result) == allocations(whole)


def test_a_trace_reads_from_a_pipe(sound):
    finished = heapsake("report", "/dev/stdin", "--json", input=sound[0], text=False)
    assert json.loads(finished.stdout) == sound[1]


def test_a_cut_file_in_a_folder(sound_folder, trace):
    shutil.copytree(sound_folder, trace)
    child = report(trace)["processes"][1]
    path = only(trace.glob(f"{child['pid']}-*"))
    for size in 8192, 4200, 4096, 100, 0:
        os.truncate(path, size)
        result = report(trace)
        assert str(child["pid"]) in reasons(result)
        assert made_by(result["processes"][0], "in_parent") == (3, 1230, 230)


def test_flipped_bits_in_a_folder_cause_no_crash(sound_folder, trace):
    shutil.copytree(sound_folder, trace)
    choose = random.Random(2)
    for _ in range(150):
        path = choose.choice(sorted(trace.iterdir()))
        contents = path.read_bytes()
        in_use = [page + at for page in range(0, len(contents), 4096)
                  for at in range(len(contents[page:page + 4096].rstrip(b"\0")))]
        path.write_bytes(flipped(contents, choose.choice(in_use), choose.randrange(8)))
        finished = heapsake("report", trace, status=None, errors="replace")
        assert finished.returncode == 0 or (finished.returncode, "upgrade" in finished.stderr) == (
            2, True), finished.stderr
        path.write_bytes(contents)

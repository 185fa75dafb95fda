"""A keyframe stands in for the events before it, wherever it falls."""
import collections
import random
import re

import pytest
from keyframe_tables import keyframe_of, spoil, with_keyframe
from keyframes import at_random, entries_of, shortened
from support import SOURCE, heapsake, program, record, report

MODES = {"plain": [], "scanned": ["--sentinel", "secret=SECRET:"], "sampled": ["--sample", "2KiB"],
         "derived owners": ["--owner-of", "deep=deep"]}
CUTS = 10


def recorded(folder, seed, mode, steps=800):
    trace = folder / "run.trace"
    record(trace, program("everything.c"), seed, steps, options=MODES[mode])
    return trace


def was_dropped(checkpoint):
    return "--max-size" in (checkpoint["error"] or "")


def assert_same_process(capped, whole):
    assert capped.pop("dropped", {}) in ({}, {"threads": 0, "checkpoints": 0, "phases": []})
    capped, whole = dict(capped), dict(whole)
    for ours, theirs in zip(capped.pop("checkpoints"), whole.pop("checkpoints"), strict=True):
        keys = ("name", "occurrence", "live_bytes", "live_blocks") if was_dropped(ours) else theirs
        assert {key: ours[key] for key in keys} == {key: theirs[key] for key in keys}
        if was_dropped(ours) and ours["name"] == "exit":
            whole.pop("leaks")
            whole["phases"] = [{**phase, "leaked_bytes": None} for phase in whole["phases"]]
    if "marks" in whole:  # A keyframe takes some edges of phases unasked.
        capped["marks"] = [mark for mark in capped["marks"] if ":" not in mark["name"]]
        capped["mark_count"] = len(capped["marks"])
    assert capped == whole


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("seed", range(2))
def test_the_report_equals_that_of_the_whole_trace(tmp_path, seed, mode):
    trace, whole, count = recorded(tmp_path, seed, mode), None, 0
    for count, capped in enumerate(shortened(trace, at_random(seed, CUTS)), 1):
        options = "--top", "0", *(["--hide", "deep"] if seed % 2 and mode == "scanned" else [])
        whole = whole or report(trace, *options)
        found = report(capped, *options)
        assert found.pop("dropped")["programs"] == []
        for ours, theirs in zip(found["processes"], whole["processes"], strict=True):
            assert_same_process(ours, theirs)
        assert {**found, "processes": None} == {**whole, "processes": None}
    assert count > CUTS // 3 and whole["complete"]


def outermost_phases(process):
    sums = collections.Counter()
    for phase in process["phases"] + process.get("dropped", {}).get("phases", []):
        if "/" not in phase["path"]:
            sums.update({key: phase[key] for key in ("allocations", "frees", "unfreed_bytes")})
            sums["occurrences"] += phase.get("occurrences", 1)
            for key in "peak_bytes", "added_peak_bytes", "retained_bytes":
                sums[key] = max(sums[key], phase[key])
    return sums


@pytest.mark.parametrize("seed, history", [(2, 1), (3, 4), (4, 12), (5, 8)])
def test_what_is_forgotten_is_counted(tmp_path, seed, history):
    trace = recorded(tmp_path, seed, "plain", steps=2400)
    *_, capped = shortened(trace, at_random(seed, CUTS), history)
    whole, found = report(trace, "--top", "0"), report(capped, "--top", "0")
    assert found["complete"] and found["combined_peak_bytes"] == whole["combined_peak_bytes"]
    ours, theirs = found["processes"][0], whole["processes"][0]
    if "(others)" in (ours["totals"]["peak_phase"] or ""):
        ours["totals"]["peak_phase"] = theirs["totals"]["peak_phase"]
    for key in "totals", "owners", "sites", "counters", "timeline", "unjoined_thread_sites":
        assert ours[key] == theirs[key]
    assert ours["dropped"]["phases"] and outermost_phases(ours) == outermost_phases(theirs)
    for key in "threads", "checkpoints":
        assert len(ours[key]) + ours["dropped"][key] == len(theirs[key])
    by_start = {(phase["start_us"], phase["path"]): phase for phase in theirs["phases"]}
    for phase in ours["phases"]:
        assert phase == by_start[phase["start_us"], phase["path"]]
    gone = found["dropped"]["programs"]
    assert len(found["processes"]) + sum(each["images"] for each in gone) == len(whole["processes"])
    assert gone and (sum(each["allocations"] for each in gone)
                     + sum(each["totals"]["allocations"] for each in found["processes"])
                     == sum(each["totals"]["allocations"] for each in whole["processes"]))


@pytest.mark.parametrize("mode", ["scanned", "sampled"])
def test_a_keyframe_can_be_read_by_its_document(tmp_path, mode):
    blocks = 0
    for capped in shortened(recorded(tmp_path, 6, mode), at_random(6, CUTS)):
        assert capped.read_bytes()[16] == 4
        _, keyframe = keyframe_of(capped)
        for image in keyframe["images"]:
            process = keyframe["processes"][image["process"]]
            assert sum(block["size"] for block in image["memory.blocks"]) == process["live_bytes"]
            blocks += len(image["memory.blocks"])
    assert blocks


@pytest.mark.sanitized
@pytest.mark.parametrize("name", ["version-2", "version-2-sampled", "version-4"])
def test_no_cell_of_a_keyframe_is_trusted(trace, name):
    stored = SOURCE / f"tests/traces/{name}.trace"
    entries, choices, refused = list(entries_of(stored)), random.Random(1), 0
    for _ in range(40):
        rows = keyframe_of(stored)
        path = spoil(rows, choices)
        trace.write_bytes(with_keyframe(entries, rows, version=stored.read_bytes()[16]))
        finished = heapsake("report", trace, "--top", "0", status=None)
        assert finished.returncode == 0, (path, finished.stderr)
        refused += "its keyframe is damaged" in finished.stdout
    assert 0 < refused < 20


def structs_of(text):
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    for name, body in re.findall(r"^struct (\w+) \{\n(.*?)^\};", text, re.DOTALL | re.MULTILINE):
        yield name, re.findall(r"(\w+)(?:\[\w+\]| : \d+)?[,;]", body)


def test_no_member_of_the_replays_state_is_overlooked():
    """Each is a column, or the table's comment says why it need not be."""
    headers = [*SOURCE.glob("analyzer/*/*.h"), SOURCE / "include/format/spool.h"]
    members = {name: found for header in headers for name, found in structs_of(header.read_text())}
    layout = (SOURCE / "analyzer/replay/keyframe_layout.c").read_text()
    shared, *tables = layout.split("#define ROW ")
    text_of = {table.split()[1]: table for table in tables}
    within = {"totals": "process", "marks": "process", "timeline": "process", "loop": "phase",
              "merged": "phase", "tally": "site", "image": "stored_image", "fork": "stored_fork",
              "run": "keyframe", "dropped": "keyframe", "replay": "keyframe"}
    text_of |= {inner: text_of[outer] for inner, outer in within.items()}
    text_of |= dict.fromkeys(["amount", "estimate", "usage", "image_facts", "image_end"], shared)
    text_of["stored_memory"] = shared.split("#define MEMORY")[1]
    del text_of["checkpoint"]
    assert not [f"{name}.{member}" for name, text in text_of.items() for member in members[name]
                if not re.search(rf"[(.`]{member}\b", text)]

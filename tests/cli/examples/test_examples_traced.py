"""What docs/examples.md says that a trace of each example shows."""
import functools
import os
import re

import pytest

from heaps import ask, assert_has
from support import BUILD, SOURCE, checkpoint, only, record, report, run, traced

SNAPSHOT = BUILD / "examples" / "snapshot" / "snapshot"
ACTOR = BUILD / "examples" / "actor" / "actor"
SENTINELS = ["visible", "replay", "inline", "reader"]
PHASES = ["capture", "summary", "first_page", "all_pages", "replacement",
          "history_eviction_collection", "idle_retention", "context_clear"]
MEBIBYTE, LARGE = 1 << 20, 256 << 10

each_variant = pytest.mark.parametrize("variant", ["retaining", "fixed"])


@functools.cache
def snapshot(variant, *arguments, allocator=None):
    return only(traced(SNAPSHOT, "--variant", variant, *arguments,
                       allocator=allocator)["processes"])


def held(seen):
    """The sentinels that are anywhere but in residue."""
    return [name for name in SENTINELS
            if any(seen["sentinels"][name][place]
                   for place in ["live", "stack", "static", "mapping"])]


@each_variant
def test_retention(variant, allocator):
    process = snapshot(variant, "--retention-test", allocator=allocator)
    evicted = checkpoint(process, "evicted")
    retaining = variant == "retaining"
    assert [evicted["sentinels"][name]["roots"]["snapshot"] for name in SENTINELS] == [
        1, retaining, retaining, retaining]
    assert held(evicted) == (SENTINELS if retaining else ["visible"])
    assert_has(evicted["roots"]["snapshot"]["owners"]["payloads"],
               exclusive_bytes=256 + 3 * MEBIBYTE * retaining)
    assert held(checkpoint(process, "cleared")) == []
    assert_has(checkpoint(process, "cleared")["roots"]["snapshot"], reachable_bytes=0)
    assert_has(checkpoint(process, "exit"), unreachable_blocks=0, doubtful=False)
    assert {phase["path"] for phase in process["phases"]} == set(PHASES) - {
        "first_page", "replacement", "idle_retention"}
    assert "producer" in [thread["name"] for thread in process["threads"]]


@each_variant
def test_the_names_in_a_snapshots_trace(variant):
    process = snapshot(variant)
    assert [phase["path"] for phase in process["phases"]] == PHASES
    assert [(seen["name"], seen["phase"]) for seen in process["checkpoints"]] == [
        ("captured", None), ("evicted", None), ("cleared", None), ("exit", None)]
    assert set(process["owners"]) - {"(none)"} == {"payloads", "inputs", "snapshot", "pages",
                                                   "digest"}
    for owner in ["payloads", "inputs", "snapshot", "pages"]:
        assert process["owners"][owner]["unfreed_bytes"] == 0
    assert process["labels"] == {
        "variant": variant, "fixture": "mixed", "count": "1000", "payload_bytes": "4096",
        "output_sha256": run(SNAPSHOT, "--variant", variant).stdout.strip()}


@each_variant
def test_actor(variant, allocator, trace):
    record(trace, ACTOR, "--variant", variant, allocator=allocator)
    process = only(report(trace)["processes"])
    started, captured, evicted, idled, cleared, stopped, _ = process["checkpoints"]
    assert [seen["name"] for seen in process["checkpoints"]] == [
        "started", "captured", "evicted", "idled", "cleared", "stopped", "exit"]
    assert {phase["path"] for phase in process["phases"]} == {
        "capture", "read_page", "evict", "idle", "clear", "stop"}
    assert "queue_length" in process["counters"]
    assert process["owners"]["mailbox"]["allocations"] > 0

    assert [thread["name"] for thread in started["threads"]] == ["actor", "actor"]
    assert held(started) == []
    assert [captured["sentinels"][name]["live_bytes"] for name in SENTINELS] == [
        256, MEBIBYTE, MEBIBYTE, MEBIBYTE]

    survivors = ask("diff", trace, "--from", "captured", "--to", "idled", "--top", "0")["survivors"]
    large = sum(site["blocks"] for site in survivors["sites"] if site["largest_bytes"] >= LARGE)
    if variant == "fixed":
        assert evicted["difference"]["survivors"]["largest_bytes"] < LARGE
    assert (large, held(evicted)) == ((0, ["visible"]) if variant == "fixed" else (3, SENTINELS))
    labels = process["labels"]
    assert labels["page_after_eviction"] == labels["page_after_capture"]
    assert labels["page_after_capture"] != labels["page_after_clear"]

    assert_has(idled["difference"], freed_blocks=0)
    assert_has(idled["difference"]["added"], blocks=0)
    assert (cleared["live_bytes"], held(cleared)) == (started["live_bytes"], [])
    assert labels["page_after_clear"] == "no request has been prepared"
    assert [thread["tid"] for thread in stopped["threads"]] == [process["pid"]]
    assert [thread["end_us"] <= stopped["time_us"] for thread in process["threads"]
            if thread["tid"] != process["pid"]] == [True]


def test_the_demo_explains_a_service_and_then_follows_a_sentinel(tmp_path):
    # The script is given a finished build, and is told that every package is installed.
    for name in ["heapsake", "examples"]:
        (tmp_path / name).symlink_to(BUILD / name)
    (tmp_path / "Makefile").write_text("all:\n")
    (tmp_path / "dpkg-query").write_text("#!/bin/sh\necho installed\n")
    (tmp_path / "dpkg-query").chmod(0o755)
    text = run(SOURCE / "scripts" / "demo", env={
        "HEAPSAKE_BUILD_DIR": tmp_path, "PATH": f"{tmp_path}:{os.environ['PATH']}"}).stdout
    assert text.lstrip().startswith("$ heapsake explain") and "SearchHandler::cache_" in text
    chain = text[text.index("$ heapsake why"):]
    assert re.search(
        r'root "snapshot".*\.context  struct render_context .*variant_retaining.c:'
        r".*\.bytes  1,000 × array of char, 4.00 KiB each +payloads", chain, re.DOTALL)
    assert "retaining still holds 1000 replay payloads; fixed holds none" in chain

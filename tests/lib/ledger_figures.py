"""The figures in the comments of tests/programs/ledger.c, held against a process of its report."""
from support import checkpoint, pick


def runtime_bytes(ledger):
    """The bytes that libraries allocate outside main and keep. ledger.c calls them B."""
    return sum(site["unfreed_bytes"] for site in ledger["sites"]
               if all(frame["function"] != "main" for frame in site["frames"]))


def assert_phases(ledger):
    base = runtime_bytes(ledger)
    assert [pick(each, "path", "start_bytes", "peak_bytes", "end_bytes", "allocations",
                 "allocated_bytes", "retained_bytes", "unfreed_bytes")
            for each in ledger["phases"]] == [
        ("capture", base, base + 15000, base + 10280, 6, 18280, 10280, 0),
        ("capture/decode", base + 10000, base + 15000, base + 10000, 2, 8000, 0, 0),
        ("clear", base + 10280, base + 10280, base, 0, 0, 0, 0)]


def assert_totals(ledger):
    base = runtime_bytes(ledger)
    assert pick(ledger["totals"], "peak_bytes", "peak_phase", "unfreed_bytes", "unknown_frees") == (
        base + 15000, "capture/decode", base, 0)


def assert_owners(ledger):
    keys = "allocations", "allocated_bytes", "peak_bytes", "unfreed_bytes"
    assert pick(ledger["owners"]["history"], *keys) == (1, 10000, 10000, 0)
    assert pick(ledger["owners"]["snapshot"], *keys) == (5, 8280, 5000, 0)


def assert_roots(ledger):
    assert [(each["name"], *pick(each["roots"]["snapshot"], "reachable_bytes", "exclusive_bytes"))
            for each in ledger["checkpoints"]] == [
        ("captured", 10280, 280), ("evicted", 10280, 10280), ("exit", 0, 0)]


def assert_hits_while_the_snapshot_lives(ledger, name):
    found = checkpoint(ledger, name)
    assert found["live_bytes"] == runtime_bytes(ledger) + 10280
    for sentinel, size in ("replay", 10000), ("visible", 256):
        assert pick(found["sentinels"][sentinel], "live", "live_bytes", "unreachable", "roots") == (
            1, size, 0, {"snapshot": 1})


def assert_nothing_is_held_at_exit(ledger):
    sentinels = checkpoint(ledger, "exit")["sentinels"]
    assert {name: pick(hits, "live", "live_bytes", "stack", "static", "mapping")
            for name, hits in sentinels.items()} == {"replay": (0,) * 5, "visible": (0,) * 5}

"""Every figure in the comments of tests/programs/ledger.c, on each allocator."""
import pytest

import ledger_figures
from support import only, phase, pick, program, traced

pytestmark = [pytest.mark.quick, pytest.mark.newest]


@pytest.fixture(scope="session")
def ledger(allocator):
    report = traced(program("ledger.c"), allocator=allocator, options=["--scan"])
    process = only(report["processes"])
    assert report["complete"] and process["complete"]
    assert (process["allocator"], process["warnings"]) == (allocator, [])
    return process


def test_phases(ledger):
    ledger_figures.assert_phases(ledger)


def test_totals(ledger):
    ledger_figures.assert_totals(ledger)


def test_owners(ledger):
    ledger_figures.assert_owners(ledger)


@pytest.mark.parametrize("path, history, snapshot", [
    ("capture", (10000, 10000), (5000, 280)),
    ("capture/decode", (10000, 10000), (5000, 0)),
    ("clear", (10000, 0), (280, 0))])
def test_owners_by_phase(ledger, path, history, snapshot):
    owners = phase(ledger, path)["owners"]
    assert pick(owners["history"], "peak_bytes", "end_bytes") == history
    assert pick(owners["snapshot"], "peak_bytes", "end_bytes") == snapshot


def test_roots(ledger):
    ledger_figures.assert_roots(ledger)


@pytest.mark.parametrize("name", ["captured", "evicted"])
def test_hits_while_the_snapshot_lives(ledger, name):
    ledger_figures.assert_hits_while_the_snapshot_lives(ledger, name)


def test_nothing_is_held_at_exit(ledger):
    ledger_figures.assert_nothing_is_held_at_exit(ledger)


def test_nothing_is_ever_lost(ledger):
    assert [pick(each, "unreachable_blocks", "unreachable_bytes")
            for each in ledger["checkpoints"]] == [(0, 0)] * 3
    assert pick(ledger["leaks"], "blocks", "bytes", "doubtful") == (0, 0, False)

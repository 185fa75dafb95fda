"""sqlite3 imports the rows, and they add up to the report's figures."""
import pytest

from export_readers import sqlite
from exports import RUNS, export, recorded, selections

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]


def grouped(output, column):
    rows = sqlite(output, f"select {column} as key, count(*) as blocks, sum(size) as bytes"
                          " from blocks group by key")
    return {row["key"]: (row["blocks"], row["bytes"]) for row in rows}


def made(items):
    return {key: (figures["allocations"], figures["allocated_bytes"])
            for key, figures in items if figures["allocations"]}


@pytest.mark.parametrize("name", RUNS)
def test_totals(name, tmp_path):
    trace, result = recorded(name)
    for wanted in selections(result):
        output = export(trace, "csv", tmp_path, *wanted.options)
        assert grouped(output, "'all'").get("all", (0, 0)) == (
            wanted.allocations, wanted.allocated_bytes), wanted.options


@pytest.mark.parametrize("name", RUNS)
def test_each_column_agrees_with_the_report(name, tmp_path):
    trace, result = recorded(name)
    assert grouped(export(trace, "csv", tmp_path), "pid") == made(
        (str(process["pid"]), process["totals"]) for process in result["processes"])
    process = result["processes"][0]
    output = export(trace, "csv", tmp_path, "--process", process["pid"])
    assert grouped(output, "owner") == made(process["owners"].items())
    assert grouped(output, "thread") == made(
        (str(thread["tid"]), thread) for thread in process["threads"])
    sites = sqlite(output, "select file, line + 0 as line, count(*), sum(size) from blocks"
                           " group by site")
    named = [(site, site["frames"][site["user_frame"] or 0]) for site in process["sites"]]
    assert sorted(tuple(row.values()) for row in sites) == sorted(
        (frame["file"], frame["line"], site["allocations"], site["allocated_bytes"])
        for site, frame in named)
    assert sqlite(output, "select count(*) as blocks from blocks where freed_ns = ''") == [
        {"blocks": process["totals"]["unfreed_blocks"]}]
    assert sqlite(output, "select * from blocks"
                          " where freed_ns != '' and freed_ns + 0 < allocated_ns + 0") == []


def test_a_row_tells_a_blocks_story(tmp_path):
    trace, _ = recorded("tour")
    assert sqlite(export(trace, "csv", tmp_path),
                  "select process, phase, owner, last_owner, function, freed_ns from blocks"
                  " where size = '3001'") == [
        {"process": "tour", "phase": "serve", "owner": "parser", "last_owner": "cache",
         "function": "keep", "freed_ns": ""}]

"""What `heapsake report` shows a reader, and how it takes its options."""
import functools
import json
import os
import pty
import re

import pytest

from support import (HEAPSAKE, PROGRAMS, heapsake, only, program, read_terminal, record, report,
                     started)

pytestmark = pytest.mark.sanitized

TWO_SCREENS = 100


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    def record_command(*command):
        trace = tmp_path_factory.mktemp("report") / "trace"
        record(trace, *command)
        return trace
    return record_command


@pytest.fixture(scope="module")
def ledger(recorded):
    return recorded(program("ledger.c"))


@pytest.fixture(scope="module")
def distinct(recorded):
    return recorded(program("crowded.c"), "distinct")


@functools.cache
def text_of(trace, *options):
    return heapsake("report", trace, *options).stdout


def section(text, heading):
    """The rows under a heading, each as a list of cells."""
    block = only(block for block in text.split("\n\n") if block.startswith(heading))
    return [re.split(r" {2,}", line.strip()) for line in block.splitlines()[1:]]


def on_terminal(*arguments, env):
    ours, theirs = pty.openpty()
    with started(HEAPSAKE, *arguments, stdout=theirs, env=env) as process:
        os.close(theirs)
        output = read_terminal(ours)
        assert process.wait() == 0
    return output.replace("\r\n", "\n")


@pytest.mark.quick
def test_the_figures_of_the_ledger(ledger):
    text = text_of(ledger)
    totals = dict(section(text, str(program("ledger.c"))))
    assert re.fullmatch(r"14\.6 KiB \(15,000 bytes\), at .* in capture/decode", totals["peak heap"])
    assert (totals["allocated"], totals["unfreed"], totals["leaked"]) == (
        "17.9 KiB in 6 blocks", "0 B in 0 blocks", "nothing")
    assert totals["short-lived"] == "3 blocks, freed before the thread's next allocation"
    assert [row[:-1] for row in section(text, "Phases")] == [
        ["times", "peak", "retained", "unfreed", "allocations", "allocated"],
        ["a", "capture", "1", "14.6 KiB", "10.0 KiB", "0 B", "6", "17.9 KiB"],
        ["b", "capture/decode", "1", "14.6 KiB", "0 B", "0 B", "2", "7.81 KiB"],
        ["c", "clear", "1", "10.0 KiB", "0 B", "0 B", "0", "0 B"]]
    assert section(text, "Owners") == [
        ["peak", "unfreed", "allocations", "allocated"],
        ["history", "9.77 KiB", "0 B", "1", "9.77 KiB"],
        ["snapshot", "4.88 KiB", "0 B", "5", "8.09 KiB"]]
    assert section(text, "Peak of each owner") == [
        ["history", "snapshot"], ["capture", "9.77 KiB", "4.88 KiB"],
        ["capture/decode", "9.77 KiB", "4.88 KiB"], ["clear", "9.77 KiB", "280 B"]]
    assert [row[:4] for row in section(text, "Roots")[1:]] == [
        ["captured", "snapshot", "10.0 KiB", "280 B"],
        ["evicted", "snapshot", "10.0 KiB", "10.0 KiB"], ["exit", "snapshot", "0 B", "0 B"]]
    hits = {(row[0], row[1]): row[2] for row in section(text, "Sentinel hits")}
    assert (hits["evicted", "replay"], hits["exit", "replay"]) == ("1", "-")


def test_the_chart_keeps_a_spike_of_one_event(distinct):
    top, *rows = ("".join(row) for row in section(text_of(distinct), "Heap over time"))
    assert re.fullmatch("1.00 MiB ┤█+", top.replace("┤ ", "┤"))
    assert all("█" in row for row in rows[:5])


def test_repeated_phases_are_one_row(recorded):
    text = text_of(recorded(program("crowded.c"), "repeated"))
    figures = ["2,000", "1.00 MiB", "0 B", "0 B", "2,000", "2.91 MiB"]
    assert [row[1:-1] for row in section(text, "Phases")[1:]] == [
        ["request-0", *figures], ["request-0/parse", *figures]]
    assert len(text.splitlines()) <= TWO_SCREENS // 2


def test_thousands_of_names_fit_two_screens_with_the_largest_kept(distinct):
    text = text_of(distinct)
    assert len(text.splitlines()) <= TWO_SCREENS
    assert "request-1234/parse" in [row[1] for row in section(text, "Phases")[:-1]]
    assert section(text, "Owners")[1][:2] == ["client-1234", "1.00 MiB"]
    assert ["request-1234", "1.00 MiB"] in [row[:2] for row in section(text, "Peak of the 6")]


@pytest.mark.parametrize("heading, headers, count", [
    ("Phases", 1, 4000), ("Owners", 1, 2000), ("Peak of the 6 largest", 1, 4000),
    ("Labels and counters", 0, 4000), ("Checkpoints", 1, 1001)])
def test_what_is_left_out_is_counted_and_top_0_shows_it(distinct, heading, headers, count):
    *shown, (rest,) = section(text_of(distinct), heading)[headers:]
    hidden = re.fullmatch(r"and ([\d,]+) .*; --top 0 shows all", rest)[1]
    assert len(shown) + int(hidden.replace(",", "")) == count
    assert len(section(text_of(distinct, "--top", "0"), heading)[headers:]) == count


def test_hundreds_of_roots_and_sentinels_fit_with_the_largest_kept(recorded):
    trace = recorded(program("many_roots.c"))
    text = text_of(trace)
    assert len(text.splitlines()) <= TWO_SCREENS
    for heading, figure in ("Roots", "4.00 KiB"), ("Sentinel hits", "1"):
        _, *shown, (rest,) = section(text, heading)
        assert ["exit", "item-123", figure] in [row[:3] for row in shown]
        assert rest == f"and {12 * 200 - len(shown):,} smaller rows; --top 0 shows all"
        assert len(section(text_of(trace, "--top", "0"), heading)) == 1 + 21 * 200


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_frames_have_demangled_names_and_lines(recorded, compiler):
    source = "inlined_method.cpp"
    line = {text.partition("// ")[2]: number for number, text
            in enumerate((PROGRAMS / source).read_text().splitlines(), 1)}
    rows = section(text_of(recorded(program(source, "-O1", compiler=compiler))), "Call sites")
    assert rows[1][:4] == ["760 KiB", "760 KiB", "1", "760 KiB"]
    inner, middle, outer = (row[-1] for row in rows[1:4])
    assert inner == f"store::Shelf::grow(int) at {source}:{line['the call']} (inlined)"
    assert middle.endswith(
        f"store::stock<store::Shelf>(store::Shelf&) at {source}:{line['the inlined call']}")
    assert outer == f"main at {source}:{line['the outer call']}"


def test_colour_is_only_for_a_terminal_that_wants_it(ledger):
    wanted = {"TERM": "xterm", "NO_COLOR": ""}
    plain = heapsake("report", ledger, env=wanted).stdout
    assert "\033" not in plain
    coloured = on_terminal("report", ledger, env=wanted)
    assert coloured != plain and re.sub(r"\033\[[\d;]+m", "", coloured) == plain
    assert on_terminal("report", ledger, env={**wanted, "NO_COLOR": "1"}) == plain
    assert on_terminal("report", ledger, env={**wanted, "TERM": "dumb"}) == plain


@pytest.mark.parametrize("name, in_text, in_json", [
    (b"\x1b[2J\x1b]0;x\x07", r"\x1b[2J\x1b]0;x\x07", "\x1b[2J\x1b]0;x\x07"),
    (b"a\nb\r\t\x7f", r"a\x0ab\x0d\x09\x7f", "a\nb\r\t\x7f"),
    (b"\xc2\x9b2J\xe2\x80\xae", r"\xc2\x9b2J\xe2\x80\xae", "\x9b2J\u202e"),
    (b"\xff\xc0\x80\xed\xa0\x80\xe2", r"\xff\xc0\x80\xed\xa0\x80\xe2",
     r"\xff\xc0\x80\xed\xa0\x80\xe2"),
    (b'%s%n"\\', '%s%n"\\', '%s%n"\\'),
    ("größe 日本".encode(), "größe 日本", "größe 日本")], ids=range(6))
def test_names_are_harmless_in_text_and_valid_in_json(recorded, name, in_text, in_json):
    word = os.fsdecode(name)
    trace = recorded(program("named.c"), word)
    text = heapsake("report", trace, text=False).stdout.decode()
    assert text.replace("\n", "").isprintable()
    assert f'the root "{in_text}"' in text
    for heading in "Labels and counters", "Phases", "Owners", "Checkpoints", "Sentinel hits":
        assert any(in_text in row for row in section(text, heading))

    document = heapsake("report", trace, "--json", text=False).stdout.decode()
    assert not {"\x1b", "\x9b", "\u202e"} & set(document)
    process = only(json.loads(document)["processes"])
    checkpoint = process["checkpoints"][0]
    assert in_json in process["owners"]
    assert {process["command"][1], *only(process["labels"].items()), *process["counters"],
            only(process["phases"])["path"], checkpoint["name"], *checkpoint["roots"],
            *checkpoint["sentinels"]} == {in_json}


def test_top_keeps_the_first_by_each_figure(ledger):
    def sizes(*options):
        return [site["allocated_bytes"]
                for site in only(report(ledger, *options)["processes"])["sites"]]

    assert sizes("--top", "0") == sizes() == [10000, 8000, 256, 16, 8]
    assert sizes("--top", "1") == [10000, 8000]  # the second has the most blocks
    assert [row[1] for row in section(text_of(ledger, "--top", "1"), "Call sites")
            if len(row) > 1] == ["allocated", "9.77 KiB", "7.81 KiB"]


def test_process_picks_by_name_or_pid(recorded):
    trace = recorded("sh", "-c", '"$0"; "$1" x; true', program("ledger.c"), program("named.c"))
    assert "3 process images, with a combined peak" in text_of(trace)
    ledger = only(report(trace, "--process", "ledger")["processes"])
    assert ledger["totals"]["peak_bytes"] == 15000
    by_pid = report(trace, "--process", ledger["pid"])["processes"]
    assert ledger in by_pid and {process["pid"] for process in by_pid} == {ledger["pid"]}
    text = text_of(trace, "--process", "named")
    assert "(100 bytes)" in text and "ledger" not in text


@pytest.mark.parametrize("arguments, message", [
    (["--top", "-1"], "--top takes a whole number"), (["--top", "many"], "whole number"),
    (["--depth", "1.5"], "--depth takes a whole number"), (["--top"], "--top needs a value"),
    (["--colour"], "does not take --colour"), (["-x"], "does not take -x"),
    (["second"], "takes one trace"), (["--process", "nobody"], 'has no process "nobody"')])
def test_wrong_usage_exits_with_2(ledger, arguments, message):
    result = heapsake("report", ledger, *arguments, status=2)
    assert message in result.stderr and result.stdout == ""


def test_a_trace_is_needed():
    assert "needs a trace" in heapsake("report", status=2).stderr

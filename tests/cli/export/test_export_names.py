"""No name breaks a format, or reaches a terminal as a control sequence."""
import json
import os
import re

import pytest

import otlp
from export_readers import Profile, flamegraph, ms_print, sqlite, trace_events, tracks
from exports import export
from support import heapsake, only, program, record, report, run
from watching import assert_lines_match

pytestmark = pytest.mark.sanitized

NAMES = {
    "punctuation": b"=say \"a,b\"; it's #1 <&> %s \\ 42",
    "controls": b"+line\nbreak\r\ttab \x1b[31mred\x1b]0;title\x07",
    "bytes": b"-caf\xc3\xa9 \xff\xfe \xed\xa0\x80 \xc3",
    "number": b"@sum 15",
}


@pytest.fixture(scope="module", params=NAMES, name="named")
def record_named(request, tmp_path_factory):
    """A run whose command, allocating function and all else have one name."""
    folder, name = tmp_path_factory.mktemp("named"), os.fsdecode(NAMES[request.param])
    run("objcopy", "--strip-debug", program("named.c"), folder / "plain")
    # objcopy would cut the name at an equals sign, so the bytes are swapped in afterwards.
    # In a symbol, an at sign begins the version.
    symbol, binary = NAMES[request.param].lstrip(b"@"), folder / "plain"
    stand_in = b"Q" * len(symbol)
    run("objcopy", "--redefine-sym", f"main={stand_in.decode()}", binary)
    binary.write_bytes(binary.read_bytes().replace(stand_in, symbol))
    (folder / name).symlink_to(binary)
    record(folder / "trace", folder / name, name)
    text = NAMES[request.param].decode("utf-8", "backslashreplace")
    return folder / "trace", text, spelled(text, "[\0-\x1f]")


def spelled(text, pattern):
    return re.sub(pattern, lambda match: f"\\x{ord(match[0]):02x}", text)


def test_pprof(named, tmp_path):
    trace, _, shown = named
    sample = only(Profile(export(trace, "pprof", tmp_path)).samples)
    assert sample.labels == {"owner": shown, "phase": shown, "process": shown}
    assert sample.locations[0][0][0] == shown.lstrip("@") and sample.values["inuse_space"] == 100


def test_folded(named, tmp_path):
    trace, _, shown = named
    output = export(trace, "folded", tmp_path)
    line = only(output.read_text().splitlines())
    assert line.replace("\\x20", " ").endswith(f";{spelled(shown.lstrip('@'), ';')} 100")
    boxes = flamegraph(output)
    assert {value for _, value in boxes} == {100}
    assert len(boxes) == line.count(";") + 2


def test_massif(named, tmp_path):
    trace, _, shown = named
    text, _, peak = ms_print(export(trace, "massif", tmp_path))
    assert peak.bytes == 100 and "\033" not in text
    assert f": {spelled(shown.lstrip('@'), '#')} (in " in text
    assert re.search(r"^Command: .*" + re.escape(spelled(shown, "#")[-2:]), text, re.M)


def test_csv(named, tmp_path):
    trace, _, shown = named
    row = only(sqlite(export(trace, "csv", tmp_path), "select * from blocks"))
    assert {row[key] for key in ("process", "phase", "owner", "last_owner")} == {"'" + shown}
    assert row["function"] == ("'" + shown).removeprefix("'@")
    assert row["size"] == "100"


def test_trace_event(named, tmp_path):
    trace, text, _ = named
    events = trace_events(export(trace, "trace-event", tmp_path))
    assert [event["name"] for event in events if event["ph"] in "Xi"] == [text, text, "exit"]
    values = tracks(events, events[0]["pid"])
    assert (max(values[f"owner {text}"]), max(values[f"counter {text}"])) == (100, 1)


def test_otlp(named, tmp_path):
    trace, text, _ = named
    found = otlp.exported(export(trace, "otlp", tmp_path))
    assert [span.message.name for span in found.spans] == [
        text, text, f"checkpoint {text}", "checkpoint exit"]
    assert max(found.values(found.spans[0].pid, "owner.live", text)) == 100
    assert max(found.values(found.spans[0].pid, "counter", text)) == 1


@pytest.mark.parametrize("option", ["--phase", "--owner", "--process", "--checkpoint"])
def test_a_name_selects_as_the_report_spells_it(option, named):
    trace, text, _ = named
    assert heapsake("export", trace, "--format", "folded", f"{option}={text}").stdout.endswith(
        " 100\n")


def test_watch(named):
    trace, text, shown = named
    plain = heapsake("watch", trace)
    assert f"phase {shown} ended" in plain.stdout
    assert not re.search("[\0-\t\v-\x1f]", plain.stdout + plain.stderr)
    lines = [json.loads(line) for line in heapsake("watch", trace, "--json").stdout.splitlines()]
    assert_lines_match(lines, report(trace))
    assert text in [line.get("path") for line in lines]

"""No OTLP request reaches the 1 MiB that a collector's file receiver takes as a line."""
import os

import pytest

import otlp
from exports import export
from forge import PHASE_BEGIN, PHASE_END, lane, note, write_trace
from support import heapsake, only, program, record, report
from watching import NO_PROXY, lines_of

# Names of about 1,024 bytes. Escaping for JSON makes each longer by a different factor.
NAMES = {"plain": b"n" * 1024, "quotes": b'"' * 1024, "controls": b"\1" * 1024,
         "bytes": b"\xff" * 1024, "c1": "\x85".encode() * 512, "bidi": "\u202e".encode() * 341}


def record_names(trace, name=b"name", depth=0, names=0, children=0, called="long_names"):
    record(trace, "bash", "-c", 'exec -a "$0" "$@"', called, program("export/long_names.c"),
           os.fsdecode(name), depth, names, children)


def fitting(bodies):
    assert max(map(len, bodies)) < 1 << 20
    return otlp.Telemetry(bodies)


def exported(trace, folder):
    lines = export(trace, "otlp", folder).read_bytes().splitlines(keepends=True)
    assert sum(map(len, lines)) > 1 << 20, "it would fit in one line"
    return fitting(lines)


def paths(found):
    return sorted(span.attributes["heapsake.path"] for span in found.spans
                  if "heapsake.path" in span.attributes)


def nested(name, depth):
    return ["/".join([name.decode(errors="backslashreplace")] * level)
            for level in range(1, depth + 1)]


@pytest.mark.parametrize("kind", NAMES)
def test_the_deepest_paths_stay_whole(kind, trace, tmp_path):
    record_names(trace, NAMES[kind], depth=128)
    assert paths(exported(trace, tmp_path)) == nested(NAMES[kind], 128)


def test_many_owners_counters_and_checkpoints(trace, tmp_path):
    record_names(trace, NAMES["controls"], names=200)
    found, pid = exported(trace, tmp_path), report(trace)["processes"][-1]["pid"]
    spans = {span.message.name for span in found.spans}
    for number in range(1, 201):
        name = f"{number:06}" + "\1" * 1018
        assert f"checkpoint {name}" in spans
        assert max(found.values(pid, "owner.live", name)) == 100
        assert set(found.values(pid, "counter", name)) == {number}


@pytest.mark.parametrize("called, children", [("short", 1000), ("\1" * 1024, 200)],
                         ids=["short", "long"])
def test_many_processes(called, children, trace, tmp_path):
    record_names(trace, children=children, called=called)
    found = exported(trace, tmp_path)
    pids = {span.pid for span in found.spans if span.message.name == called}
    assert len(pids) == children + 1
    assert all(found.values(pid, "heap.allocations") for pid in pids)


def exported_with_a_cut(trace):
    result = heapsake("export", trace, "--format", "otlp", text=False)
    assert "too long" in only(result.stderr.decode().splitlines())
    return fitting(result.stdout.splitlines(keepends=True))


@pytest.mark.parametrize("character", ["\1", "€"])
def test_a_huge_program_name_is_cut_with_a_warning(character, trace):
    called = "a" + character * (120000 // len(character.encode()))
    record_names(trace, depth=1, called=called)
    found = exported_with_a_cut(trace)
    name = only(span.message.name for span in found.spans if span.message.name.endswith("…"))
    assert called.startswith(name[:-1]) and len(name) > 1024
    assert name in [resource["service.name"] for resource in found.resources.values()]
    with otlp.receiver() as collector:
        warnings = heapsake("watch", trace, "--otlp", collector.url, env=NO_PROXY).stderr
    assert "too long" in only(warnings.splitlines())
    assert fitting([body for _, _, body in collector.posts]).resources == found.resources


def test_a_forged_path_is_cut_with_a_warning(trace):
    name = b"\1" * 16384
    write_trace(trace, lane([note(PHASE_BEGIN, 2000, data=name)] * 12
                            + [note(PHASE_END, 3000)] * 12))
    found = paths(exported_with_a_cut(trace))
    assert [path for path in found if not path.endswith("…")] == nested(name, 8)
    assert len(found) == 12


def test_watch_keeps_to_the_same_size(trace):
    record_names(trace, NAMES["controls"], depth=40)
    with otlp.receiver() as collector:
        lines_of(trace, "--otlp", collector.url)
    assert paths(fitting([body for _, _, body in collector.posts])) == nested(NAMES["controls"], 40)

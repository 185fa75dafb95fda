"""A chain's root names its variable, and on a stack its function.

Each block of the programs has a size of its own, by which it is found here.
"""
import shutil
import struct

import pytest
from forge import varint
from heaps import ask
from outside import ctl, dialogue, recording
from support import SHIM, heapsake, program, record, run, rust_program
from trace_reader import Input, frames

ON_A_THREAD = ("stack", "registers")
# By size: the root's kind, function, variable and type; the member; and the block's type.
GLOBALS = {
    104: ("global", None, "registry", "struct registry", "inner.first", "struct of_global"),
    112: ("global", None, "registry", "struct registry", "slots[3]", "struct of_slot"),
    120: ("global", None, "fill_static::memo", "struct of_function_static *", None,
          "struct of_function_static"),
    184: ("global", None, "reused", "void *", None, None),  # A stale local points there too.
    192: ("global", None, "split", "{unnamed type}", "last", "struct of_split"),
    200: ("root", None, "settings", None, None, "struct of_named_root"),
}
# A local that is a plain pointer may be stale, so it types no block.
MAIN_THREAD = {
    136: ("thread", "main", "owner", "struct of_main *", None, None),
    144: ("thread", "main", "pair", "struct pair", "value", None),
    152: ("thread", "descend", "level", "struct of_recursion *", None, None),
    176: ("thread", "stop", "argument", "struct of_parameter *", None, "struct of_parameter"),
    208: ("thread_local", None, "fill_static::spare", "struct of_thread_static *", None,
          "struct of_thread_static"),
    216: ("thread", "hoard", None, None, None, None),
}
OTHER_THREADS = {
    128: ("thread_local", None, "scratch", "{unnamed type}", "buffer", "struct of_thread_local"),
    160: ("thread", "sleeper", "pending", "struct of_sleeper *", None, None),
    168: ("thread", "spinner", "work", "struct of_spinner *", None, None),
}
ALL = GLOBALS | MAIN_THREAD | OTHER_THREADS
SECRET = 0x5ec7e75ec7e75ec7
SLICE, NOTE = 2, 7
NOTES_FOR_ROOTS, ENTRIES_FOR_ROOTS = {54, 55, 56, 57, 58}, {13, 14, 15, 16}


def roots_of(trace, sizes):
    found = {}
    answer = ask("why", trace, "--top", "0", "--checkpoint", "held", "--site", "roots")
    for chain in answer["chains"]:
        root, step = chain["root"], chain["steps"][-1]
        by_symbol = root["name"] if root["kind"] in ("global", "root") else None
        row = ("thread" if root["kind"] in ON_A_THREAD else root["kind"], root.get("function"),
               root.get("variable", by_symbol), root.get("type"), step["member"], step["type"])
        if step["size"] in sizes:
            assert found.setdefault(step["size"], row) == row
    return found


def contents(trace):
    return [frame.getvalue() for frame in frames(trace.read_bytes()[20:])]


def kinds_in(trace):
    """The types of a trace's entries, and those of its notes."""
    entries, notes = set(), set()
    for frame in map(Input, contents(trace)):
        frame.varint()
        while frame.more():
            kind, _, data = frame.note()
            entries.add(kind)
            records = Input(data if kind == SLICE else b"")
            while records.more():
                tag = records.read(1)[0]
                fields = {1: 3, 2: 1, 3: 1, 4: 3}.get(tag & 7, 0)
                for _ in range(fields + bool(tag & 0x08) + bool(tag & 0x20)):
                    records.varint()
                if tag & 7 == NOTE:
                    notes.add(records.note()[0])
    return entries, notes


@pytest.mark.newest
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_variables_of_every_kind(compiler, level, trace):
    record(trace, program("types/roots.c", level, compiler=compiler))
    assert roots_of(trace, ALL) == ALL


@pytest.mark.parametrize("flags", [
    ["-O2", "-no-pie"], ["-O2", "-gdwarf-4", "-fno-omit-frame-pointer"], ["-O2", "-flto"]],
    ids=" ".join)
def test_other_ways_to_build(flags, trace):
    record(trace, program("types/roots.c", *flags))
    assert roots_of(trace, ALL) == ALL


def test_at_a_checkpoint_from_outside(trace):
    with dialogue(*recording(trace, "--scan"), program("types/roots.c", "-O2"), "wait") as talk:
        talk.hear()
        ctl(trace, "checkpoint", "held")
    assert roots_of(trace, ALL) == ALL


def test_in_a_forked_child(trace):
    record(trace, program("types/roots.c", "-O2"), "fork", options=["--scan"])
    assert roots_of(trace, GLOBALS | MAIN_THREAD) == GLOBALS | MAIN_THREAD


def test_frames_past_the_limit_still_hold_their_blocks(trace):
    record(trace, program("types/roots.c", "-O2", "-DDEPTH=2100"))
    assert roots_of(trace, [136, 176]) == {
        136: ("thread", "descend", "borrowed", "struct of_main *", None, "struct of_main"),
        176: ALL[176]}
    assert roots_of(trace, [144]) == {144: ("thread", None, None, None, None, None)}


def test_a_spool_gets_them_as_it_is_read(tmp_path):
    run(program("types/roots.c", "-O2"), env={"LD_PRELOAD": SHIM, "HEAPSAKE_OUTPUT": tmp_path})
    assert roots_of(tmp_path, ALL) == ALL


def test_they_outlast_the_program_and_packing(trace, tmp_path):
    copy = shutil.copy(program("types/roots.c", "-O2"), tmp_path)
    record(trace, copy)
    run("rm", copy)
    heapsake("pack", trace, "-o", tmp_path / "packed")
    assert roots_of(trace, ALL) == roots_of(tmp_path / "packed", ALL) == ALL


def test_without_debug_info_the_symbols_name_what_they_can(trace):
    record(trace, program("types/roots.c", "-O2", "-g0"))
    assert roots_of(trace, [104, 128, 136, 160]) == {
        104: ("global", None, "registry", None, None, None),
        128: ("thread_local", None, "scratch", None, None, None),
        136: ("thread", "main", None, None, None, None),
        160: ("thread", "sleeper", None, None, None, None)}


def test_the_text_names_them(trace):
    record(trace, program("types/roots.c", "-O2"))
    text = heapsake("why", trace, "--checkpoint", "held", "--site", "untyped", "--top", "0").stdout
    for words in "fill_static::memo", "main: pair", "sleeper: pending", "thread-local scratch":
        assert words in text


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_trace_has_no_number_of_the_programs(level, trace):
    record(trace, program("types/roots.c", level, compiler="gcc"))
    # The shim strips a word's 16 high bits, and may write twice its value, as a zigzag.
    untagged = SECRET % 2**48
    for form in struct.pack("<Q", SECRET)[:5], varint(untagged), varint(2 * untagged):
        assert not any(form in content for content in contents(trace))


def test_a_run_with_no_scan_has_nothing_for_them(trace):
    objects = program("types/vtables.cpp", compiler="g++")
    record(trace, objects)
    entries, notes = kinds_in(trace)
    assert not entries & ENTRIES_FOR_ROOTS and not notes & NOTES_FOR_ROOTS
    record(trace, objects, options=["--scan"])
    entries, notes = kinds_in(trace)
    record(trace, program("types/roots.c", "-O2"))
    more_entries, more_notes = kinds_in(trace)
    assert entries | more_entries >= ENTRIES_FOR_ROOTS and notes | more_notes >= NOTES_FOR_ROOTS


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_in_cxx_the_owner_is_named_and_not_who_borrows(compiler, level, trace):
    record(trace, program("types/roots.cpp", level, compiler=compiler))
    found = roots_of(trace, range(1032, 1072, 8))
    assert {size: (*row[:3], row[3].partition("<")[0]) for size, row in found.items()} == {
        1032: ("global", None, "Registry::ids", "std::vector"),
        1040: ("thread_local", None, "app::scratch", "std::vector"),
        1048: ("global", None, "memo()::results", "std::vector"),
        1056: ("thread", "main", "moved", "std::vector"),
        1064: ("thread", "main", "server", "std::unique_ptr")}


@pytest.mark.parametrize("flags", [
    ["-Copt-level=0"], ["-Copt-level=2", "-Csymbol-mangling-version=v0"]], ids=" ".join)
def test_rusts_statics_and_locals(flags, trace):
    record(trace, rust_program("types/roots.rs", *flags))
    found = roots_of(trace, range(1032, 1088, 8))
    assert {size: (*row[:3], row[4]) for size, row in found.items()} == {
        1032: ("global", None, "roots::REGISTRY", "names"),
        1040: ("global", None, "roots::SETTINGS", None),
        1048: ("global", None, "roots::remember::MEMO", None),
        1056: ("thread_local", None, "roots::SCRATCH", None),
        1064: ("thread", "roots::main", "title", None),
        1072: ("thread", "roots::main", "job", "input"),
        1080: ("thread", "roots::work", "pending", None)}
    assert (found[1064][3], found[1072][3]) == ("alloc::string::String", "roots::Job")


def test_a_static_of_rusts_library_keeps_its_path(trace):
    record(trace, rust_program("types/roots.rs", "-Copt-level=0"))
    text = heapsake("report", trace, "--checkpoint", "held", "--top", "0").stdout
    assert "global std::" in text

"""A block that starts with a vtable's address gets its class, with or without debug info."""
import shutil

import pytest
from heaps import ask
from support import heapsake, program, record, run

CIRCLE = "geometry::Circle<unsigned long>"
# By size. The other blocks have a vtable further in, or start with another address in the module.
CLASSES = {104: CIRCLE, 112: "Label", 120: "Shared", 128: "(anonymous namespace)::Hidden"}
UNKNOWN = dict.fromkeys(range(136, 176, 8))
BY_NAME_ALONE = {size: f"starts with {name}" for size, name in CLASSES.items()} | UNKNOWN


def build(*flags, compiler="g++"):
    return program("types/vtables.cpp", *flags, compiler=compiler)


def steps_at(trace, checkpoint="exit"):
    answer = ask("why", trace, "--top", "0", "--checkpoint", checkpoint, "--site", "vtables")
    return [chain["steps"][-1] for chain in answer["chains"]
            if chain["steps"][-1]["size"] in BY_NAME_ALONE]


def classes_at(trace, checkpoint="exit"):
    as_gcc_has_it = "long unsigned int"
    return {step["size"]: step["type"] and step["type"].replace(as_gcc_has_it, "unsigned long")
            for step in steps_at(trace, checkpoint)}


@pytest.mark.parametrize("compiler, flags", [("g++", []), ("clang++", ["-O2"])])
def test_with_debug_info_the_class_is_the_whole_block(compiler, flags, trace):
    record(trace, build(*flags, compiler=compiler), options=["--scan"])
    assert classes_at(trace) == CLASSES | UNKNOWN


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-O2 -s"), ("g++", "-O2 -s -no-pie -fno-pie"), ("clang++", "-O2 -s"),
    ("g++", "-O2 -fno-rtti"), ("clang++", "-O0 -fno-rtti -no-pie -fno-pie")])
def test_without_it_the_symbols_or_the_rtti_tell(compiler, flags, trace):
    record(trace, build("-g0", *flags.split(), compiler=compiler), options=["--scan"])
    assert classes_at(trace) == BY_NAME_ALONE


def test_with_only_dynamic_symbols_the_exported_classes_are_known_and_offsets_stay(trace):
    record(trace, build("-g0", "-O2", "-fno-rtti", "-s", "-rdynamic"), options=["--scan"])
    assert classes_at(trace) == BY_NAME_ALONE | {128: None}
    assert {(step["size"], step["pointer_offset"], step["member"]) for step in steps_at(trace)} == {
        (104 + offset, offset, None) for offset in range(0, 72, 8)}


def test_under_each_allocator(allocator, trace):
    record(trace, build(), allocator=allocator, options=["--scan"])
    assert classes_at(trace) == CLASSES | UNKNOWN


def test_they_outlast_the_program_and_packing(trace, tmp_path):
    copy = shutil.copy(build("-g0", "-O2", "-s"), tmp_path)
    record(trace, copy, options=["--scan"])
    run("rm", copy)
    heapsake("pack", trace, "-o", tmp_path / "packed")
    assert classes_at(trace) == classes_at(tmp_path / "packed") == BY_NAME_ALONE


def test_a_library_that_is_opened_where_another_was(trace):
    flags = "-g0", "-O2", "-shared", "-fPIC", "-fno-gnu-unique"
    record(trace, program("types/vtables_host.c"), build(*flags), build(*flags, "-DLabel=Title"))
    assert classes_at(trace, "loaded#1") == BY_NAME_ALONE
    held = ask("why", trace, "--checkpoint", "loaded#2", "--type", "Title")["chains"]
    assert [chain["root"]["name"] for chain in held if chain["root"]["name"]] == ["objects"]
    assert "Label" not in str(classes_at(trace, "loaded#2"))

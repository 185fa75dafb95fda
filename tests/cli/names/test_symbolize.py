"""A symbolized trace says what it would have said, had the debug info been at hand."""
import fcntl
import os
import re
import shutil

import pytest
from forge import HEADER
from stripping import StrippedRun, answers, entries, rewrite, symbolize
from support import (PROGRAMS, SHIM, SOURCE, checkpoint, heapsake, only, program, record, report,
                     run, rust_program, unwrapped)


def roots(*flags):
    return program("types/roots.c", "-O2", *flags)


@pytest.fixture
def server(tmp_path):
    return StrippedRun(roots(), tmp_path)


@pytest.fixture
def debug(tmp_path):
    (tmp_path / "debug").mkdir()
    return tmp_path / "debug"


def row_of(module, text):
    """Its frames, those with a name and those with a line, and where the names are from."""
    row = re.search(rf"^  {module} +(\d+) +(\d+) +(\d+) *(\S.*)?$", text, re.MULTILINE)
    *counts, source = row.groups()
    return *map(int, counts), source


def types_of(trace):
    process = only(report(trace, "--top", "0")["processes"])
    return {each["type"] for each in checkpoint(process, "held")["types"]}


@pytest.mark.parametrize("build, a_type", [
    pytest.param(lambda: roots("-rdynamic"), "struct of_global", marks=pytest.mark.sanitized),
    (lambda: program("types/roots.cpp", "-O2", compiler="clang++"), "Server"),
    (lambda: program("types/specimen.cpp"), "Polygon"),
    (lambda: rust_program("types/roots.rs", "-Copt-level=0"), "roots::Job"),
], ids=["c", "c++", "vtables", "rust"])
def test_it_equals_a_trace_with_debug_info(build, a_type, tmp_path):
    server = StrippedRun(build(), tmp_path)
    assert a_type in str(server.ideal) and answers(server.trace) != server.ideal
    server.binary.unlink()
    named, text = symbolize(server.trace, "--debug-dir", server.whole.parent)
    assert answers(named) == server.ideal
    frames, with_name, with_line, _ = row_of("server", text)
    assert frames == with_name and with_line > 0.9 * frames  # Start-up code has no lines.
    assert "server:" not in text and "Nothing was added" not in text

    # Again with the files, and then with none of them.
    for options in ["--debug-dir", server.whole.parent], []:
        again, text = symbolize(named, *options)
        assert again.read_bytes() == named.read_bytes() and "Nothing was added" in text
    assert row_of("server", text)[3] == "the trace" and "server:" not in text


@pytest.mark.parametrize("layout", ["tree", "inside of a tree", "package", "link", "one file"])
def test_the_folders_that_people_have(layout, server, debug):
    given = debug
    if layout == "package":
        server.debug_file(server.in_tree(debug / "usr/lib/debug"))
        server.strip(debug / "usr/server")
        shutil.copy(roots("-O1"), server.binary)
    elif layout == "link":
        (debug / "any-name").symlink_to(server.whole)
        (debug / "loop").symlink_to(debug)
        os.mkfifo(debug / "pipe")
    elif layout == "one file":
        given = server.debug_file(debug / "server.debug")
    else:
        server.debug_file(server.in_tree(debug))
        given = debug if layout == "tree" else debug / ".build-id"
    named, _ = symbolize(server.trace, "--debug-dir", PROGRAMS / "owners", "--debug-dir", given)
    assert answers(named) == server.ideal


def test_another_builds_files_give_no_name(server, debug):
    before = answers(server.trace)
    server.in_tree(debug).parent.mkdir(parents=True)
    for place in server.binary, debug / "server", server.in_tree(debug):
        shutil.copy(roots("-O1"), place)
    named, text = symbolize(server.trace, "--debug-dir", debug)
    assert answers(named) == before and row_of("server", text)[1:3] == (0, 0)
    assert f"server: found no binary and no debug info with build-id {server.id}" in text


@pytest.mark.quick
def test_the_binary_and_its_debug_file_can_come_in_turn(server, debug):
    assert f"server: found no debug info with build-id {server.id}" in symbolize(server.trace)[1]
    server.binary.unlink()
    server.debug_file(debug / "server.debug")
    partly, text = symbolize(server.trace, "--debug-dir", debug)
    assert f"server: found no binary with build-id {server.id}, and many types" in unwrapped(text)
    _, ideal_report = server.ideal[0]
    assert only(report(partly, "--top", "0")["processes"])["sites"] == only(
        ideal_report["processes"])["sites"]
    assert "struct of_global" in types_of(partly)

    server.strip()
    assert types_of(symbolize(partly)[0]) >= types_of(partly)
    assert answers(symbolize(partly, "--debug-dir", debug)[0]) == server.ideal


@pytest.mark.parametrize("poorer", ["--strip-all", "--strip-debug", "--only-keep-debug"])
def test_poorer_files_take_nothing_away(poorer, tmp_path, trace):
    binary = shutil.copy(program("types/specimen.cpp"), tmp_path)
    record(trace, binary, options=["--scan"])
    before = answers(trace)
    run("objcopy", poorer, binary)
    named, text = symbolize(trace, "--debug-dir", tmp_path)
    assert answers(named) == before and "Nothing was added" in text


def test_with_no_build_id_the_debug_link_finds_the_file(tmp_path, debug, trace):
    whole, binary = roots("-Wl,--build-id=none"), tmp_path / "server"
    run("objcopy", "--only-keep-debug", whole, debug / "server.debug")
    run("objcopy", "-S", f"--add-gnu-debuglink={debug}/server.debug", whole, binary)
    record(trace, binary)
    assert "It has no build-id" in unwrapped(symbolize(trace)[1])
    assert "struct of_global" in types_of(symbolize(trace, "--debug-dir", debug)[0])


def test_the_file_that_dwz_shares_is_found_or_missed(tmp_path, debug):
    whole, twin = (shutil.copy(roots(), debug / name) for name in ("whole", "twin"))
    run("dwz", "-m", debug / "shared", "-M", "/usr/lib/debug/.dwz/none/shared", whole, twin)
    server = StrippedRun(roots(), tmp_path)
    assert "server: found no file with the debug info that dwz" in symbolize(
        server.trace, "--debug-dir", whole)[1]
    assert answers(symbolize(server.trace, "--debug-dir", debug)[0]) == server.ideal


@pytest.mark.sanitized
def test_a_packed_trace_stays_packed(server):
    heapsake("pack", server.trace, "-o", server.trace)
    heapsake("symbolize", server.trace, "--debug-dir", server.whole, "-o", server.trace)
    assert answers(server.trace) == server.ideal
    assert {kind for kind, _, _ in entries(server.trace)} & {2, 10} == {10}
    assert server.trace.read_bytes()[16] == 3, "an older reader must still refuse it"


def test_a_capped_trace_gets_the_sites_and_types_of_a_whole_one(tmp_path, trace):
    whole, binary = program("names/lasting.c", "-fno-builtin"), tmp_path / "lasting"
    run("strip", whole, "-o", binary)
    record(trace, binary, options=["--max-size=1MiB"])
    record(tmp_path / "uncapped", whole)
    named, _ = symbolize(trace, "--debug-dir", whole)
    assert named.read_bytes()[len(HEADER) - 4] == trace.read_bytes()[len(HEADER) - 4] == 4
    assert symbolize(named, "--debug-dir", whole)[0].read_bytes() == named.read_bytes()
    ours, ideal = (only(report(each, "--top", "0")["processes"])
                   for each in (named, tmp_path / "uncapped"))
    assert ours["complete"] and ours["sites"] == ideal["sites"]
    assert checkpoint(ours, "held")["types"] == checkpoint(ideal, "held")["types"]
    assert {"struct order", "struct note"} <= types_of(named)


def test_a_folder_becomes_a_file_that_needs_no_other(tmp_path, debug):
    binary, folder = shutil.copy(roots(), tmp_path), tmp_path / "events"
    run(binary, "fork", env={"LD_PRELOAD": SHIM, "HEAPSAKE_OUTPUT": folder})
    ideal = answers(folder)
    shutil.move(binary, debug)
    assert answers(symbolize(folder, "--debug-dir", debug)[0]) == ideal


@pytest.mark.parametrize("stored", sorted(SOURCE.glob("tests/traces/*.trace")),
                         ids=lambda path: path.stem)
def test_a_stored_trace_keeps_its_version_and_its_figures(stored, tmp_path):
    named, _ = symbolize(shutil.copy(stored, tmp_path / "stored.trace"))
    assert named.read_bytes().startswith(stored.read_bytes()[:len(HEADER)])
    before, after = ([(each["totals"], each["complete"]) for each in report(trace)["processes"]]
                     for trace in (stored, named))
    assert before == after


def test_an_unknown_entry_is_passed_on(server):
    unknown = (999, [1, 2, 3], b"of a later release")
    rewrite(server.trace, server.trace, [unknown, *entries(server.trace)])
    assert unknown in entries(symbolize(server.trace, "--debug-dir", server.whole)[0])


@pytest.mark.sanitized
@pytest.mark.parametrize("harm", ["no end", "damage", "trailer"])
def test_an_incomplete_trace_is_named_and_stays_incomplete(harm, server):
    whole = server.trace.read_bytes()
    if harm == "no end":
        rewrite(server.trace, server.trace, list(entries(server.trace))[:-1])
    else:
        place = len(whole) if harm == "trailer" else len(HEADER)
        server.trace.write_bytes(whole[:place] + b"x" + whole[place:])
    result = heapsake("symbolize", server.trace, "--debug-dir", server.whole, "-o", server.trace)
    assert "is incomplete, and so is the result" in result.stderr
    assert not report(server.trace)["complete"] and "struct of_global" in types_of(server.trace)
    heapsake("check", "--max-peak", "1GiB", server.trace, status=3)


def test_to_stdout_the_table_goes_to_stderr(server):
    piped = heapsake("symbolize", server.trace, "-o", "-", text=False)
    named, text = symbolize(server.trace)
    assert (piped.stdout, piped.stderr.decode()) == (named.read_bytes(), text)


def test_what_is_refused_leaves_the_trace_alone(server, tmp_path):
    before, trace = server.trace.read_bytes(), server.trace
    with open(trace) as recording:
        fcntl.flock(recording, fcntl.LOCK_EX)
        for arguments, complaint in [
                ([trace], "needs a file to write"),
                (["-", "-o", trace], "cannot be a pipe"),
                ([tmp_path / "none", "-o", trace], "No such file"),
                ([server.binary, "-o", trace], "is not a heapsake trace"),
                ([trace, "--debug-dir", "none", "-o", "out"], "cannot read none: No such file"),
                ([trace, "-o", "/dev/full"], "No space left"),
                ([trace, "-o", trace], "is the unfinished trace itself")]:
            assert complaint in heapsake("symbolize", *arguments, status=2, cwd=tmp_path).stderr
    assert trace.read_bytes() == before and not (tmp_path / "out").exists()

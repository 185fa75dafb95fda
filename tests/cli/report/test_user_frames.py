"""A site is named by the user's own frame, with a short name, in every command."""
import csv
import json
import re
import shutil

import pytest
from support import PROGRAMS, heapsake, only, program, record, report, run, rust_program

pytestmark = pytest.mark.sanitized

CXX, RUST = "names/sites.cpp", "names/sites.rs"
BUILDS = {
    "gcc-O0": (CXX, lambda: program(CXX)),
    "gcc-O2": (CXX, lambda: program(CXX, "-O2")),
    "libc++-O2": (CXX, lambda: program(CXX, "-O2", "-stdlib=libc++", compiler="clang++")),
    "rust-O0": (RUST, lambda: rust_program(RUST)),
    "rust-O2": (RUST, lambda: rust_program(RUST, "-Copt-level=2")),
}
OWN_NAME = "remember_until_the_next_compaction"


def marked(source):
    """By size, the line and the function that a comment of the source gives."""
    lines = enumerate((PROGRAMS / source).read_text().splitlines(), 1)
    return {int(found[1]): (number, found[2]) for number, line in lines
            if (found := re.search(r"// (\d+) (\S+)$", line))}


def stacks_by_size(trace, *options):
    return {site["allocated_bytes"]: site
            for site in only(report(trace, "--top", "0", *options)["processes"])["sites"]}


def user_frame(stack):
    return stack["frames"][stack["user_frame"]]


def printed(*arguments, status=0):
    return heapsake(*arguments, status=status).stdout


@pytest.fixture(scope="module", name="scanned")
def scan_the_cxx_program(tmp_path_factory):
    trace = tmp_path_factory.mktemp("names") / "run.trace"
    record(trace, program(CXX), options=["--scan"])
    return trace


@pytest.mark.parametrize("build", BUILDS)
def test_the_users_frame_is_the_marked_line(build, trace):
    source, compiled = BUILDS[build]
    record(trace, compiled())
    stacks, text = stacks_by_size(trace), printed("report", trace, "--top", "0", "--depth", "1")
    for size, (line, function) in marked(source).items():
        frame = user_frame(stacks[size])
        assert (frame["file"], frame["line"]) == (str(PROGRAMS / source), line)
        assert function in frame["short_name"]
        assert f"{(PROGRAMS / source).name}:{line}" in text


@pytest.mark.parametrize("build", ["gcc-O0", "rust-O0"])
def test_symbols_alone_tell_the_users_function(build, trace, tmp_path):
    source, compiled = BUILDS[build]
    binary = shutil.copy(compiled(), tmp_path / "sites")
    run("strip", "--strip-debug", binary)
    record(trace, binary)
    stacks = stacks_by_size(trace)
    for size, (_, function) in marked(source).items():
        frame = user_frame(stacks[size])
        assert function in frame["short_name"] and not frame["short_name"].startswith("std::")


def test_a_stripped_program_is_named_with_the_function_that_it_calls(trace, tmp_path):
    binary = shutil.copy(program(CXX), tmp_path / "sites")
    run("strip", binary)
    record(trace, binary)
    frame = user_frame(stacks_by_size(trace)[7008])
    assert f"sites+{frame['offset']:#x}, via std::string::" in printed("report", trace)


def test_a_stack_of_the_runtime_alone_has_no_users_frame(scanned):
    pool = only(stack for stack in stacks_by_size(scanned).values()
                if all(frame["module"] != "sites" for frame in stack["frames"]))
    assert pool["user_frame"] is None


def test_json_has_both_names(scanned):
    frame = user_frame(stacks_by_size(scanned)[7002])
    index = "std::map<std::string, std::vector<std::string>>"
    assert frame["short_name"] == ("a_company::storage_and_retrieval::implementation_details::"
                                   f"Cache<{index}>::{OWN_NAME}<std::string>({index} const&)")
    assert frame["function"].startswith("std::__cxx11::basic_string<char, std::char_traits<char>")


def test_depth_is_not_spent_on_the_library(scanned):
    text = printed("why", scanned, "--site", "dispatch", "--checkpoint", "full", "--depth", "3")
    assert re.findall(r"\w+\.\w+(?=:\d)", text) == ["sites.cpp"] * 3
    assert "dispatch" in text
    assert "std_function.h" in printed("report", scanned, "--depth", "0")


@pytest.mark.parametrize("depth", ["2", "0"])
@pytest.mark.parametrize("command, status", [
    (["report"], 0), (["why", "--site", "main", "--checkpoint", "full"], 0), (["diff"], 0),
    (["check", "--max-peak", "1"], 1)])
def test_lines_fit_and_keep_the_name_and_the_place(command, status, depth, scanned):
    text = printed(*command, scanned, "--depth", depth, status=status)
    assert [line for line in text.splitlines() if len(line) > 120] == []
    assert OWN_NAME in text and f"sites.cpp:{marked(CXX)[7008][0]}" in text
    assert "__cxx11" not in text


def test_csv_has_the_users_frame(scanned):
    rows = csv.DictReader(printed("export", scanned, "--format", "csv", "-o", "-").splitlines())
    lines = {int(row["size"]): int(row["line"]) for row in rows}
    assert all(lines[size] == line for size, (line, _) in marked(CXX).items())


def test_hiding_std_goes_by_the_name_and_not_the_return_type(scanned):
    stacks = stacks_by_size(scanned, "--hide", "^std::")
    for size in 7002, 7008, 7004:
        assert stacks[size]["frames"][0]["line"] == marked(CXX)[size][0]


@pytest.mark.parametrize("command, status", [
    (["why", "--leaks"], 0), (["why", "--site", "preallocate_pool"], 0), (["diff"], 0),
    (["check", "--no-leaks"], 1), (["check", "--max-peak", "1"], 1)])
def test_each_command_hides_frames(command, status, scanned):
    def functions(*options):
        return set(re.findall(r'"function": ?"([^"]*)"',
                              printed(*command, scanned, "--json", *options, status=status)))

    assert functions() - functions("--hide", "preallocate_pool") == {"preallocate_pool()"}


def test_a_suppression_sees_hidden_frames(scanned, tmp_path):
    (tmp_path / "known").write_text("leak:preallocate_pool\n")
    verdict = json.loads(printed("check", scanned, "--no-leaks", "--json", "--hide", "*",
                                 "--suppressions", tmp_path / "known"))
    assert only(verdict["suppressions"])["bytes"] == 7001


def test_hiding_the_loader_loses_none_of_its_blocks(trace):
    # It keeps a pointer into the middle of a joined thread's table of thread-local storage.
    record(trace, rust_program(RUST), options=["--scan"])
    assert only(report(trace, "--hide", "*")["processes"])["leaks"]["bytes"] == 0


def test_a_name_too_long_for_a_trace_keeps_its_end(tmp_path, trace):
    table = "std::string"
    for _ in range(5):
        table = f"std::map<std::string, {table}>"
    source = tmp_path / "long.cpp"
    source.write_text(f"""
        #include <map>
        #include <string>
        template <class T> struct Box {{
            static Box *make() {{ return new Box; }}
            T *inside;
        }};
        Box<{table}> *box = box->make();
        int main() {{}}""")
    record(trace, program(source), options=["--scan"])
    process = only(report(trace, "--top", "0")["processes"])
    site = only(site for site in process["sites"] if site["allocated_bytes"] == 8)
    assert site["frames"][0]["short_name"] == f"Box<{table}>::make()"
    assert f"Box<{table}>" in [each["type"] for each in process["checkpoints"][0]["types"]]

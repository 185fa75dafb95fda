"""`record` and `symbolize` read .dwo and .dwp files, and MiniDebugInfo."""
import shutil

import pytest
from heaps import ask
from stripping import symbolize
from support import PROGRAMS, SOURCE, heapsake, only, record, report, run, unwrapped

SMALLEST_OWN_BLOCK = 104


def compile_in(folder, source, compiler, *flags):
    folder.mkdir()
    common = ["--edition=2021"] if compiler == "rustc" else ["-pthread", "-I", SOURCE / "include"]
    run(compiler, "-g", *common, *flags, PROGRAMS / "types" / source, "-o", "server", cwd=folder)
    return folder / "server"


def names_in(trace):
    """The frames of each site, and the variable, members and types that lead to each block."""
    sites = {tuple((frame["function"], frame["file"], frame["line"]) for frame in site["frames"])
             for site in only(report(trace, "--top", "0")["processes"])["sites"]}
    chains = {(*map(chain["root"].get, ("function", "variable", "type")),
               *((step["size"], step["member"], step["type"]) for step in chain["steps"]))
              for chain in ask("why", trace, "--top", "0", "--checkpoint", "held", "--site",
                               "roots")["chains"]
              if chain["root"].get("type") and chain["steps"][-1]["size"] >= SMALLEST_OWN_BLOCK}
    assert len(chains) >= 5
    # What Rust's channel allocates depends on which thread comes first.
    return [{each for each in found if "::mpmc::" not in str(each)} for found in (sites, chains)]


def recorded(binary):
    record(binary.with_name("trace"), binary)
    return binary.with_name("trace")


@pytest.mark.parametrize("source, build, packer", [
    ("roots.c", "gcc -O2 -gdwarf-4", "dwp"),
    pytest.param("roots.c", "gcc -O2 -gdwarf-5", "llvm-dwp", marks=pytest.mark.sanitized),
    ("roots.c", "clang -O2 -gdwarf-4", "llvm-dwp"),
    ("roots.cpp", "clang++ -O2 -gdwarf-5", "llvm-dwp")])
def test_split_dwarf_tells_what_whole_dwarf_does(source, build, packer, tmp_path):
    expected = names_in(recorded(compile_in(tmp_path / "whole", source, *build.split())))
    binary = compile_in(tmp_path / "split", source, *build.split(), "-gsplit-dwarf")
    assert names_in(recorded(binary)) == expected

    for name in "moved", "packed":
        (tmp_path / name).mkdir()
    dwo = shutil.move(only(binary.parent.glob("*.dwo")), tmp_path / "moved")
    run(packer, dwo, "-o", tmp_path / "packed/server.dwp")
    trace = recorded(binary)
    assert "server: found no .dwo or .dwp file for 1 unit" in unwrapped(symbolize(trace)[1])
    for name in "moved", "packed":
        assert names_in(symbolize(trace, "--debug-dir", tmp_path / name)[0]) == expected


def test_rusts_package_of_many_units(tmp_path):
    whole, split = (
        recorded(compile_in(tmp_path / kind, "roots.rs", "rustc", f"-Csplit-debuginfo={kind}"))
        for kind in ("off", "packed"))
    assert names_in(split) == names_in(whole)


def test_record_reads_mini_debug_info(tmp_path):
    binary = compile_in(tmp_path / "built", "roots.c", "gcc", "-O2")
    run("objcopy", "--strip-debug", binary)
    expected = report(recorded(binary), "--top", "0")
    run("objcopy", "--only-keep-debug", binary, "mini", cwd=tmp_path)
    run("xz", "mini", cwd=tmp_path)
    run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", binary, cwd=tmp_path)
    trace = recorded(binary)
    with_table, with_mini = ({tuple(frame["function"] for frame in site["frames"])
                              for site in only(each["processes"])["sites"]}
                             for each in (expected, report(trace, "--top", "0")))
    assert with_mini == with_table and any("main" in stack for stack in with_mini)
    assert "To name the frames" not in heapsake("report", trace).stdout

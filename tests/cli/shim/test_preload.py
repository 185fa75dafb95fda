"""The shim as a library: preloaded by hand, installed and moved, and what it needs and offers."""
import re

import pytest
from hazards import build, library_of, made_by, preloaded, reasons, undisturbed
from support import BUILD, SHIM, SOURCE, exported_symbols, only, report, run

MIB = 1 << 20


@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_a_folder_is_a_trace_with_no_launcher(clock, trace, allocator):
    finished = run(build("children.c"), "fork",
                   env={**preloaded(trace, allocator), "HEAPSAKE_CLOCK": clock})
    assert finished.stderr == "" and trace.is_dir()
    result = report(trace, "--top", "0")
    parent, child = result["processes"]
    assert result["complete"]
    assert parent["allocator"] == child["allocator"] == allocator
    assert made_by(parent, "in_parent") == (3, 1230, 230)
    assert made_by(child, "in_child") == (1, 50, 50)
    assert child["owners"]["parent"]["unfreed_bytes"] == 1000


def test_a_relative_folder_is_found_from_another_one(tmp_path):
    run("env", "-C", "/", build("exec_chain.c"), 9, env=preloaded("trace"), cwd=tmp_path, status=5)
    result = report(tmp_path / "trace")
    assert result["complete"] and made_by(result["processes"][1], "main") == (1, 109, 109)


def test_an_allocator_ahead_of_the_shim_is_reported(trace):
    run(build("exec_chain.c"), 9, status=5,
        env={"LD_PRELOAD": f"{library_of('mimalloc')} {SHIM}", "HEAPSAKE_OUTPUT": trace})
    assert "a malloc of its own ahead of the shim's" in reasons(report(trace))


def test_with_no_output_it_does_nothing(tmp_path):
    finished = run(build("children.c"), "fork", env=preloaded(""), cwd=tmp_path)
    assert finished.stderr == "" and list(tmp_path.iterdir()) == []


def test_an_output_that_cannot_be_made_is_named(trace):
    finished = run(build("exec_chain.c"), 9, env=preloaded(trace / "below"), status=5)
    assert f"cannot write in {trace}/below: No such file" in finished.stderr


def test_the_programs_mappings_are_told_from_the_allocators(allocator):
    _, (process,) = undisturbed(build("mappings.c"), allocator=allocator)
    totals = process["totals"]
    assert (totals["peak_mapped_bytes"], totals["mapped_bytes"]) == (10 * MIB, 3 * MIB)
    assert made_by(process, "main") == (1, 64 * MIB, 0)
    # glibc's allocator calls mmap internally, where no hook sees it.
    assert (totals["peak_allocator_mapped_bytes"] >= 64 * MIB) == (allocator != "system")


def test_an_installed_tree_finds_its_shim_wherever_it_is(trace, tmp_path):
    tree = tmp_path / "installed"
    run("make", "-C", BUILD, "install", f"DESTDIR={tree}", env={"MAKEFLAGS": ""})
    assert {"heapsake", "libheapsake.so", "heapsake.h"} <= {path.name for path in tree.rglob("*")}
    for place in "installed", "moved", "with a space":
        tree = tree.rename(tmp_path / place)
        link = tmp_path / f"link to {place}"
        link.symlink_to(only(tree.rglob("bin/heapsake")))
        maps = run(link, "record", "-o", trace, "--", "cat", "/proc/self/maps").stdout
        shim = only(tree.rglob("libheapsake.so"))
        assert str(shim) in maps and str(SHIM) not in maps
        assert report(trace)["complete"]
    shim.unlink()
    assert "cannot find libheapsake.so" in run(link, "record", "-o", trace, "true", status=2).stderr


def test_the_shim_needs_only_libc():
    dynamic = run("readelf", "--dynamic", "--dyn-syms", "--wide", SHIM).stdout
    assert set(re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)) - {"ld-linux-x86-64.so.2"} == {
        "libc.so.6"}
    assert "__tls_get_addr" not in dynamic


@pytest.mark.quick
def test_the_shim_exports_the_pinned_names():
    """Programs are linked against these, and each hook changes what every traced program calls."""
    pinned = (SOURCE / "tests" / "shim-exports.txt").read_text().split()
    assert exported_symbols(SHIM) == set(pinned)


def test_the_shim_exports_only_hooks_and_the_api():
    names = exported_symbols(SHIM)
    api = {name for name in names if name.startswith("heapsake_")}
    operators = {name for name in names if re.match("_Z(nw|na|dl|da)", name)}
    header = (SOURCE / "include" / "heapsake.h").read_text()
    tables = {"heapsake_api_v1", "heapsake_api_v2"}
    assert api == set(re.findall(r"void (heapsake_\w+)\(", header)) | tables
    libc, runtime = (exported_symbols(run("c++", f"-print-file-name={name}").stdout.strip())
                     for name in ("libc.so.6", "libstdc++.so"))
    assert len(operators) == 20 and operators <= runtime
    assert names - api - operators - exported_symbols(BUILD / "libheapsake-lsan.so") <= libc
    assert "dlopen" not in names

"""An installed tree works after it is moved, for pkg-config and CMake."""
import json
import re
from pathlib import Path

import pytest

from installed import installation, make
from links import broken_links
from support import BUILD, PROGRAMS, SOURCE, configured, only, phase, run

VERSION = configured("PACKAGE_VERSION")


@pytest.fixture(scope="module")
def tree():
    return installation()


def assert_is_specimen(command, trace, folder):
    document = json.loads(run(command, "report", trace, "--json", cwd=folder).stdout)
    assert document["complete"] and phase(document["processes"][0], "load")["allocations"] == 3


def test_no_text_file_names_the_checkout(tree):
    binaries = "bin/heapsake", "libheapsake.so", "libheapsake-lsan.so", "viewer.png"
    for path in set(tree.files) - set(map(tree.find, binaries)):
        assert not re.search(f"{re.escape(str(SOURCE))}/|{re.escape(str(BUILD))}/|%TO_",
                             path.read_text()), path


def test_the_pages_are_installed_with_working_links(tree):
    folder = tree.find("guides/server.md").parents[1]
    pages = [path.relative_to(SOURCE / "docs") for path in (SOURCE / "docs").rglob("*.md")]
    assert broken_links(folder / page for page in pages) == []
    assert "](../examples/search/fix.patch)" in (folder / "guides/memory-grows.md").read_text()


def test_pkg_config(tree, tmp_path):
    def ask(option):
        return run("pkg-config", option, "heapsake", cwd=tmp_path,
                   env={"PKG_CONFIG_LIBDIR": tree.find("heapsake.pc").parent,
                        "PKG_CONFIG_PATH": ""}).stdout.strip()

    assert (ask("--validate"), ask("--libs"), ask("--modversion")) == ("", "", VERSION)
    assert Path(ask("--variable=shim")).resolve() == tree.find("libheapsake.so")
    assert Path(ask("--cflags").removeprefix("-I")).resolve() == tree.find("heapsake.h").parent
    run("cc", "-D_GNU_SOURCE", ask("--cflags"), PROGRAMS / "specimen.c", cwd=tmp_path)
    run(ask("--variable=command"), "record", "-o", "run.trace", "--", "./a.out", cwd=tmp_path)
    assert_is_specimen(ask("--variable=command"), "run.trace", tmp_path)


def cmake(tree, folder, text, **options):
    (folder / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.19)\n{text}")
    return run("cmake", "-Werror=dev", "-B", "build", ".",
               f"-DCMAKE_PREFIX_PATH={tree.find('bin/heapsake').parents[1]}", cwd=folder, **options)


def test_cmake(tree, tmp_path):
    output = cmake(tree, tmp_path, f"""
        project(user C)
        find_package(heapsake REQUIRED)
        find_package(heapsake REQUIRED)
        add_executable(user "{PROGRAMS / 'specimen.c'}")
        target_compile_definitions(user PRIVATE _GNU_SOURCE)
        target_link_libraries(user PRIVATE heapsake::heapsake)
        message(STATUS "found ${{heapsake_COMMAND}} ${{heapsake_SHIM}}")""").stdout
    command, shim = only(re.findall(r"^-- found (\S+) (\S+)$", output, re.MULTILINE))
    assert (Path(command), Path(shim)) == (tree.find("bin/heapsake"), tree.find("libheapsake.so"))
    run("cmake", "--build", "build", cwd=tmp_path, env={"MAKEFLAGS": ""})
    run("build/user", cwd=tmp_path, env={"LD_PRELOAD": shim, "HEAPSAKE_OUTPUT": "spool"})
    assert_is_specimen(command, "spool", tmp_path)


@pytest.mark.parametrize("wanted, found", [
    ("0.0.1", True), (f"{VERSION} EXACT", True), (f"0...{VERSION}", True), ("999", False),
    ("0.0.1 EXACT", False), ("0...0.0.1", False), (f"0...<{VERSION}", False)])
def test_cmake_versions(tree, tmp_path, wanted, found):
    folder = tree.find("heapsake-config.cmake").parent
    result = cmake(tree, tmp_path, "project(user NONE)\n"
                   f'find_package(heapsake {wanted} REQUIRED PATHS "{folder}" NO_DEFAULT_PATH)',
                   status=0 if found else 1)
    assert found or f"version: {VERSION}" in result.stderr


def test_uninstall_leaves_no_file(tree, tmp_path):
    run("cp", "-a", tree.root, tmp_path / "copy")
    make("uninstall", f"DESTDIR={tmp_path / 'copy'}")
    assert tree.files and not [path for path in tmp_path.rglob("*") if not path.is_dir()]

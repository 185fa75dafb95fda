"""A frame has its right name, from the binary or its debug file, or else a module and an offset."""
import shutil

import pytest
from hazards import functions, preloaded
from support import PROGRAMS, heapsake, only, program, record, report, run

pytestmark = pytest.mark.sanitized

SOURCE = "symbols/languages.cc"
NAMES = ["shop::Cart<int>::reserve()", "shop::fill(int)", "store::cache::insert",
         "store::index::build", "main"]


@pytest.fixture
def binary(tmp_path):
    return shutil.copy(program(SOURCE), tmp_path / "shop")


def the_site(trace):
    return only(site for site in only(report(trace, "--top", "0")["processes"])["sites"]
                if site["allocated_bytes"] == 4321)


def own_frames(trace):
    return [frame for frame in the_site(trace)["frames"] if frame["module"] == "shop"]


def line_of(function):
    lines = (PROGRAMS / SOURCE).read_text().splitlines()
    return only(number for number, line in enumerate(lines, 1) if f"line of {function}" in line)


def check_named(trace):
    site = the_site(trace)
    assert functions(site)[:5] == NAMES
    assert [(frame["line"], frame["inlined"]) for frame in site["frames"][:2]] == [
        (line_of("reserve"), True), (line_of("fill"), False)]


def check_unnamed(trace, tmp_path):
    """The offsets are those of the named frames."""
    record(tmp_path / "named.trace", shutil.copy(program(SOURCE), tmp_path / "shop"))
    offsets = [frame["offset"] for frame in own_frames(tmp_path / "named.trace")
               if not frame["inlined"]]
    assert [(frame["function"], frame["file"], frame["offset"])
            for frame in own_frames(trace)] == [("", "", offset) for offset in offsets]
    assert f"shop+{offsets[0]:#x}" in heapsake("report", trace).stdout


def split(binary, debug_file):
    debug_file.parent.mkdir(exist_ok=True)
    run("objcopy", "--only-keep-debug", binary, debug_file)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", binary)


def rebuilt():
    return program(SOURCE, "-DBYTES=1234")


def test_inlined_cplusplus_and_rust_names(binary, trace):
    record(trace, binary)
    check_named(trace)


@pytest.mark.parametrize("folder", [".", ".debug"])
def test_a_debuglink_is_followed(folder, binary, trace, tmp_path):
    split(binary, tmp_path / folder / "shop.debug")
    record(trace, binary)
    check_named(trace)


def test_a_debug_file_of_another_build_is_refused(binary, trace, tmp_path):
    split(binary, tmp_path / "shop.debug")
    run("objcopy", "--only-keep-debug", rebuilt(), tmp_path / "shop.debug")
    record(trace, binary)
    check_unnamed(trace, tmp_path)


def test_libcs_debug_file_is_found_by_its_build_id(binary, trace):
    # valgrind, which other tests need, depends on the package that has it.
    record(trace, binary)
    frame = the_site(trace)["frames"][len(NAMES)]
    assert (frame["module"], frame["function"]) == ("libc.so.6", "__libc_start_call_main")
    assert frame["line"] > 0


def test_a_stripped_binary_gives_offsets(binary, trace, tmp_path):
    run("strip", binary)
    record(trace, binary)
    check_unnamed(trace, tmp_path)


def test_a_trace_keeps_its_names_after_a_rebuild(binary, trace):
    record(trace, binary)
    shutil.copy(rebuilt(), binary)
    check_named(trace)


def test_a_folder_takes_no_name_from_a_rebuilt_binary(binary, trace):
    run(binary, env=preloaded(trace))
    check_named(trace)
    shutil.copy(rebuilt(), binary)
    assert {frame["function"] for frame in own_frames(trace)} == {""}
    assert "shop+0x" in heapsake("report", trace).stdout


DWZ_FORMS = pytest.mark.parametrize("form", [[], ["--dwarf-5"]], ids=["altlink", "debug_sup"])


def share(binary, shared, form, link=None):
    """Moves to `shared` all that the binary has in common with a copy of itself."""
    shared.parent.mkdir(exist_ok=True)
    twin = shutil.copy(binary, shared.parent / "twin")
    run("dwz", *form, "-m", shared, *(["-M", link] if link else ["-r"]), binary, twin)
    assert (".debug_sup" in run("readelf", "-SW", binary).stdout) == bool(form)


def check_inlined_frame_unnamed(trace):
    """Only the shared file names the inlined function. The symbol table has the others."""
    assert functions(the_site(trace))[:5] == ["", *NAMES[1:]]


@DWZ_FORMS
@pytest.mark.parametrize("absolute", [False, True])
def test_dwzs_shared_file_is_followed(form, absolute, binary, trace, tmp_path):
    shared = tmp_path / "dwz" / "shared.debug"
    share(binary, shared, form, shared if absolute else None)
    record(trace, binary)
    check_named(trace)


@DWZ_FORMS
def test_a_compressed_debug_file_leads_on_to_the_shared_one(form, binary, trace, tmp_path):
    share(binary, tmp_path / "shared.debug", form, "../shared.debug")
    for path in binary, tmp_path / "shared.debug":
        run("objcopy", "--compress-debug-sections", path)
    split(binary, tmp_path / ".debug" / "shop.debug")
    record(trace, binary)
    check_named(trace)


@DWZ_FORMS
def test_a_shared_file_of_another_build_is_refused(form, binary, trace, tmp_path):
    # A name of the same length leaves every offset valid, so only the checksum tells them apart.
    other = shutil.copy(program(SOURCE, "-Dreserve=release"), tmp_path / "other")
    share(binary, tmp_path / "shared.debug", form)
    share(other, tmp_path / "shared.debug", form)
    record(trace, binary)
    check_inlined_frame_unnamed(trace)


@pytest.mark.parametrize("damage", [
    pytest.param(lambda own, shared: (own, own), id="not-supplementary"),
    pytest.param(lambda own, shared: (own[:-21] + b"\0", shared[:-21] + b"\0"), id="no-checksum"),
    pytest.param(lambda own, shared: (own[:-1], shared[:-1]), id="short-checksum"),
    pytest.param(lambda own, shared: (own[:6], shared), id="open-name"),
    pytest.param(lambda own, shared: (b"\6" + own[1:], shared), id="later-version")])
def test_a_debug_sup_that_proves_nothing_is_refused(damage, binary, trace, tmp_path):
    files, section = (binary, tmp_path / "shared.debug"), tmp_path / "section"
    share(*files, ["--dwarf-5"])

    def contents(path):
        run("objcopy", f"--dump-section=.debug_sup={section}", path)
        return section.read_bytes()

    def record_with(sections):
        for path, data in zip(files, sections):
            section.write_bytes(data)
            run("objcopy", f"--update-section=.debug_sup={section}", path)
        record(trace, binary)

    whole = [contents(path) for path in files]
    record_with(whole)
    check_named(trace)
    record_with(damage(*whole))
    check_inlined_frame_unnamed(trace)

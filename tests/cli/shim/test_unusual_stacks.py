"""Stacks that are left abruptly, are tiny, are full of junk, or run through unloaded code."""
import collections

import pytest
import support
from hazards import build, figures, functions, made_by, recorded, sites_of, undisturbed

pytestmark = pytest.mark.newest


@pytest.mark.quick
@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_stacks_are_right_after_throw_and_longjmp(optimisation):
    _, (process,) = undisturbed(build("nonlocal_exits.cpp", optimisation))
    found = collections.Counter()
    for site in sites_of(process, "allocate"):
        names = [frame["function"].partition(" ")[0] for frame in site["frames"]
                 if not frame["inlined"]]
        assert not site["truncated"]
        found[" ".join(names[1:names.index("main")])] += site["allocated_bytes"]
    assert found == {"leave guarded catcher": 100, "guarded catcher": 200, "catcher": 300,
                     "leave unguarded jumper": 100, "jumper": 400, "": 500}


def test_the_smallest_stacks_are_enough(allocator):
    _, (process,) = undisturbed(build("small_stacks.c", "-Wl,-z,now"), allocator=allocator)
    assert made_by(process, "churn", "on_small_thread") == (50000, 50000 * 11, 0)
    assert made_by(process, "churn", "on_small_altstack") == (50000, 50000 * 13, 0)
    for site in sites_of(process, "churn", "on_small_altstack"):
        assert "main" in functions(site) and not site["truncated"]


@pytest.mark.parametrize("optimisation", ["-O0", "-O1"])
def test_junk_and_generated_code_truncate_the_stack(optimisation):
    _, (process,) = undisturbed(build("foreign_stacks.c", optimisation))
    for function, count, size in ("in_coroutine", 12, 21), ("under_generated_code", 6, 23):
        sites = sites_of(process, function)
        assert figures(*sites) == (count, count * size, 0)
        for site in sites:
            assert site["truncated"]
            assert [frame["function"] for frame in site["frames"]
                    if frame["module"] == "foreign_stacks"] == [function]
    assert made_by(process, "between_switches", "run_coroutine", "main") == (12, 12 * 22, 0)
    assert not any(site["truncated"] for site in sites_of(process, "between_switches"))


def test_an_entry_point_needs_no_unwind_table(tmp_path):
    start = support.run("cc", "-print-file-name=Scrt1.o").stdout.strip()
    support.run("objcopy", "--remove-section=.eh_frame", start, tmp_path / "start.o")
    _, (process,) = recorded(build("small_stacks.c", "-Wl,-z,now", "-nostartfiles", "-fPIE", "-pie",
                                   str(tmp_path / "start.o")))
    sites = sites_of(process, "main")
    assert {(functions(site)[-1], site["truncated"]) for site in sites} == {("_start", False)}


def test_a_plugin_on_anothers_address_has_its_own_names(allocator):
    first, other = (build("plugin.c", "-shared", "-fPIC", f"-DNAME={name}", f"-DSIZE={size}",
                          output=f"{name}.so") for name, size in (("first", 10), ("other", 1000)))
    output, (process,) = recorded(build("plugin_host.c"), *5 * [first, other], allocator=allocator)
    addresses = output.split()
    assert set(addresses[0::2]) & set(addresses[1::2])
    for name, size in ("first", 10), ("other", 1000):
        assert made_by(process, name, "plugin_run", "main") == (1500, 1500 * size, 0)
        assert {frame["module"] for site in sites_of(process, name)
                for frame in site["frames"][:2]} == {f"{name}.so"}

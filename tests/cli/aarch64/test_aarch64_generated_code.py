"""On aarch64, where a frame pointer does not tell where the caller's frame starts."""
import tempfile

import pytest
from aarch64 import build, emulated, shim
from hazards import figures, functions, sites_of
from support import only, report, run
from toy_jit import UNLISTED, append, call, chains, line, random_session, script


def traced(commands, *flags, compiler="gcc"):
    with tempfile.TemporaryDirectory() as folder:
        run(*emulated(build("jit/toy_jit.c", *flags, compiler=compiler),
                      env={"LD_PRELOAD": shim(), "HEAPSAKE_OUTPUT": folder}), input=commands)
        return only(report(folder, "--top", "0")["processes"])


@pytest.mark.parametrize("compiler, flags", [("gcc", "-O2 -mbranch-protection=standard"),
                                             ("clang", "-O0")])
def test_each_block_has_the_names_of_its_moment(compiler, flags):
    commands, expected = random_session(flags, 200)
    commands += script("emit 2 borrowing", append(line(2, "guest")), call(5, 2))
    expected[("guest",)] = 5
    assert chains(traced(commands, *flags.split(), compiler=compiler)) == expected


def test_a_caller_with_no_frame_pointer_is_reached_only_by_an_epilogue():
    commands = script(call(1, "trampoline"), call(2, "framed"))
    process = traced(commands, "-O2", "-fomit-frame-pointer")
    whole, cut = sorted(sites_of(process, "allocate"), key=figures)
    assert "main" in functions(whole) and not whole["truncated"]
    assert functions(cut) == ["allocate", "framed"] and cut["truncated"]


def test_a_junk_frame_pointer_only_truncates():
    site = only(sites_of(traced(script("junk")), "allocate"))
    assert functions(site) == ["allocate", UNLISTED] and site["truncated"]

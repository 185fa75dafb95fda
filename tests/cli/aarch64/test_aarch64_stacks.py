"""On aarch64, recorded stacks equal those of libgcc's unwinder, frame for frame."""
import re

import pytest
from aarch64 import NEWEST_PROCESSOR, OLDEST_PROCESSOR, build, emulated, recorded, shim
from hazards import assert_same_stacks, functions, made_by, sites_of, totals_by_stack
from support import SOURCE, only, run

BUILDS = [
    ("gcc", "-O0", NEWEST_PROCESSOR),
    ("gcc", "-O0 -fomit-frame-pointer -mbranch-protection=standard", OLDEST_PROCESSOR),
    ("gcc", "-O2 -fomit-frame-pointer -no-pie -fno-pie", NEWEST_PROCESSOR),
    ("gcc", "-O2 -fno-omit-frame-pointer -mbranch-protection=standard", NEWEST_PROCESSOR),
    ("gcc", "-O2 -fomit-frame-pointer -mbranch-protection=pac-ret+leaf+b-key", NEWEST_PROCESSOR),
    ("clang", "-O2 -fomit-frame-pointer", NEWEST_PROCESSOR),
    ("clang", "-O0 -mbranch-protection=standard", NEWEST_PROCESSOR),
]


def comparable(frames):
    """qemu's code for returning from a signal is in no module, and so has no frame. Since 8.2 it is
    in a vDSO, whose offsets are addresses that change with each run, and which /proc does not name.
    """
    return tuple(re.sub(r"^(linux-vdso\.so\.1|)\+\d+$", "vDSO", frame) for frame in frames
                 if frame != "?")


def traced(path, seed, processor):
    _, (process,) = recorded(path, "allocate", seed, processor=processor)
    sites = sites_of(process, "leaf")
    assert not any(site["truncated"] for site in sites)
    assert any({"on_signal", "through_trap"} <= set(functions(site)) for site in sites)
    return {comparable(f"{frame['module']}+{frame['offset']}" for frame in site["frames"][1:]):
            (site["allocations"], site["allocated_bytes"]) for site in sites}


@pytest.mark.parametrize("seed", range(len(BUILDS)), ids=[" ".join(each) for each in BUILDS])
def test_stacks_equal_those_of_libgcc(seed):
    compiler, flags, processor = BUILDS[seed]
    path = build("call_paths.c", *flags.split(), "-g0", "-DWITH_LIBGCC", compiler=compiler)
    unwound = run(*emulated(path, "unwind", seed, processor=processor)).stdout
    assert_same_stacks(traced(path, seed, processor), totals_by_stack(unwound, comparable))


def test_the_smallest_stacks_are_enough():
    _, (process,) = recorded(build("hazards/small_stacks.c", "-Wl,-z,now"))
    assert made_by(process, "churn", "on_small_thread") == (50000, 50000 * 11, 0)
    assert made_by(process, "churn", "on_small_altstack") == (50000, 50000 * 13, 0)


def test_frames_that_no_cached_rule_describes():
    path = build("aarch64/frames.c", "-O2", "-fomit-frame-pointer", "-march=armv8.2-a+sve")
    _, processes = recorded(path)
    for function, size in ("scalable", 10), ("vast", 200), ("in_register", 3000):
        assert made_by(only(processes), "allocate", function, "main") == (3, 3 * size, 0)
    assert not any(site["truncated"] for site in only(processes)["sites"])


@pytest.mark.parametrize("compiler, flag", [("gcc", "-fomit-frame-pointer"),
                                            ("gcc", "-fno-omit-frame-pointer"),
                                            ("clang", "-fomit-frame-pointer")])
def test_ordinary_frames_take_the_fast_walk(compiler, flag):
    folder, objects = SOURCE / "shim", shim().parent / "shim"
    parts = [only(objects.glob(pattern)) for pattern in
             ("base/*-cache.o", "base/*-memory.o", "base/*-proc.o", "arch/aarch64/*-registers.o")]
    parts += [each for each in objects.glob("unwind/*.o") if "python" not in each.name]
    path = build("aarch64/walks.c", "-O2", flag, "-mbranch-protection=standard", "-I", folder,
                 "-I", folder / "arch" / "aarch64", *parts, compiler=compiler)
    assert run(*emulated(path)).stdout == "6\n"

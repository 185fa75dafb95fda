"""Helpers that build the shim and programs for aarch64, and run them under qemu-user."""
import fcntl
import functools
import os
import tempfile
from pathlib import Path

import pytest

import support
from support import BUILD, SOURCE, run

TRIPLET = "aarch64-linux-gnu"
COMPILERS = {"gcc": (f"{TRIPLET}-gcc",), "clang": ("clang", f"--target={TRIPLET}")}
# qemu's own way to sign pointers is as good a test as the architecture's, and many times faster.
NEWEST_PROCESSOR = "max,pauth-impdef=on"
# It has no pointer authentication, no SVE and no atomic instructions but the exclusive ones.
OLDEST_PROCESSOR = "cortex-a53"


@functools.cache
def shim():
    """Brings the cross-build up to date. It signs its return addresses, as distributions do."""
    folder = BUILD / "aarch64"
    folder.mkdir(exist_ok=True)
    alone = {"MAKEFLAGS": ""}
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        source = SOURCE
        if (SOURCE / "config.status").exists():  # configure refuses a folder that is built in
            source = folder / "source"
            run("make", "distdir", f"distdir={source}", cwd=SOURCE, env=alone)
        if not (folder / "Makefile").exists():
            run(source / "configure", f"--host={TRIPLET}", "--disable-analyzer", "--enable-werror",
                f"CC={TRIPLET}-gcc", "CFLAGS=-O2 -mbranch-protection=standard", "CPPFLAGS=",
                "LDFLAGS=", cwd=folder, env=alone)
        run("make", "-j2", cwd=folder, env=alone, timeout=600)
    return folder / "libheapsake.so"


def build(source, *flags, compiler="gcc"):
    """Compiles one of tests/programs. Its calls to the allocator stay as they are written."""
    command, *options = COMPILERS[compiler]
    return support.program(source, *options, "-fno-builtin", *flags, compiler=command)


@functools.cache
def _root(page_size):
    """The folder in which qemu looks for a file first."""
    folder = tempfile.TemporaryDirectory(prefix="heapsake-root-")
    root = Path(folder.name)
    libc = Path(run(f"{TRIPLET}-gcc", "-print-file-name=libc.so.6").stdout.strip())
    (root / "lib").symlink_to(libc.parent.resolve())
    if page_size != os.sysconf("SC_PAGESIZE"):
        # The real pagemap counts the host's pages. With an empty one, a checkpoint reads all pages.
        (root / "proc" / "thread-self").mkdir(parents=True)
        (root / "proc" / "thread-self" / "pagemap").touch()
    return folder


@functools.cache
def _emulates(page_size):
    root = _root(page_size).name
    said = run("qemu-aarch64", "-p", page_size, "-L", root, f"{root}/lib/ld-linux-aarch64.so.1",
               "--version").stderr
    return "cannot change host page size" not in said


def emulated(*command, env=None, processor=None, page_size=4096):
    """The command line that runs a program, with `env` set for it and not for the emulator."""
    if page_size != 4096 and not _emulates(page_size):
        pytest.skip("since version 9, qemu-user has only this machine's size of page")
    # With larger pages, qemu takes the end of the loader's data for unmapped when SVE reads it.
    processor = processor or (NEWEST_PROCESSOR if page_size == 4096 else OLDEST_PROCESSOR)
    settings = [word for name, value in (env or {}).items() for word in ("-E", f"{name}={value}")]
    return ["qemu-aarch64", "-cpu", processor, "-p", page_size, "-L", _root(page_size).name,
            *settings, *command]


def record(trace, *command, env=None, **options):
    """Traces a program into a folder, and returns its output."""
    finished = run(*emulated(*command, **options,
                             env={"LD_PRELOAD": shim(), "HEAPSAKE_OUTPUT": trace, **(env or {})}))
    assert finished.stderr == ""
    return finished.stdout


def recorded(*command, **options):
    """Records a program whose trace must be complete. Returns its output and its processes."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace"
        output = record(trace, *command, **options)
        report = support.report(trace, "--top", "0")
    assert report["incomplete_reasons"] == [] and report["complete"]
    return output, report["processes"]

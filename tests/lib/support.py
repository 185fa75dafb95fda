"""Helpers for the end-to-end tests: where the build is, and how to compile, run and record."""
import contextlib
import fcntl
import functools
import hashlib
import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
PROGRAMS = SOURCE / "tests" / "programs"
BUILD = Path(os.environ.get("HEAPSAKE_BUILD_DIR", SOURCE / "build")).resolve()
HEAPSAKE = Path(os.environ.get("HEAPSAKE_COMMAND", BUILD / "heapsake"))
SHIM = BUILD / "libheapsake.so"
NEWEST = BUILD / "newest"
LIBCXX_HEADERS = BUILD / "libc++/include/c++/v1"  # from scripts/test, if clang lacks them
TIMEOUT_SECONDS = 120
# Set by scripts/test-newest: programs are then built for Debian unstable's glibc and allocators.
ON_NEWEST = "HEAPSAKE_TEST_NEWEST" in os.environ


def configured(name):
    """The value of a macro in the build's config.h, without quotes, or None."""
    for line in (BUILD / "config.h").read_text().splitlines():
        if line.startswith(f"#define {name} "):
            return line.split(maxsplit=2)[2].strip('"')
    return None


def newest(pattern):
    """A file of Debian unstable's libraries."""
    if not NEWEST.is_dir():
        pytest.skip("scripts/newest-libraries has not fetched them")  # which fails in CI
    return min(NEWEST.glob(pattern))


def newest_flags():
    """The flags that make a program run on Debian unstable's glibc."""
    return (f"-Wl,--dynamic-linker={newest('ld-linux-*')},--allow-shlib-undefined,"
            f"--disable-new-dtags,-rpath,{NEWEST}",)


def allocators():
    """The allocators to test. CI tests them all, so a build without one fails there."""
    if ON_NEWEST:
        return ["system", "mimalloc", "jemalloc", "tcmalloc_minimal"]
    return ["system"] + [name for name in ("mimalloc", "jemalloc")
                         if "CI" in os.environ or configured(f"{name.upper()}_LIBRARY")]


def allocators_with_own_api():
    """The allocators whose own functions, such as mallocx, the test programs call."""
    return [name for name in allocators() if name in ("jemalloc", "mimalloc")]


def library_of(allocator):
    """What to preload for an allocator."""
    if allocator == "system":
        return ""
    if ON_NEWEST:
        return newest(f"lib{allocator}.so.*")
    return configured(f"{allocator.upper()}_LIBRARY")


@contextlib.contextmanager
def started(*command, env=None, **options):
    """Starts a command in a process group of its own, which is killed when the block ends.

    `env` adds to the environment. Other options go to Popen; output is piped, as text.
    """
    defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                "text": True, "start_new_session": True}
    environment = {**os.environ, **{key: str(value) for key, value in (env or {}).items()}}
    with subprocess.Popen([str(word) for word in command], env=environment,
                          **{**defaults, **options}) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(*command, status=0, timeout=TIMEOUT_SECONDS, input=None, **options):
    """Runs a command to its end, and asserts its exit status unless `status` is None."""
    if input is not None:
        options["stdin"] = subprocess.PIPE
    with started(*command, **options) as process:
        stdout, stderr = process.communicate(input, timeout)
    assert status in (None, process.returncode), (
        f"{shlex.join(process.args)} ended with {process.returncode}, not {status}:\n{stderr}")
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def read_terminal(ours):
    """All that is written to a pseudo-terminal until its other side is closed. Closes this one."""
    shown = b""
    # The end is EIO. If the other side writes and closes during a read, that may come too soon.
    for _ in range(2):
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()


def wait_until(condition):
    """Calls `condition` until it is true, and fails after TIMEOUT_SECONDS."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.002)


def command_line(*arguments):
    """The command line that runs the heapsake of the build tree with these arguments."""
    by_path = allocators()[1:] if ON_NEWEST else []
    return [HEAPSAKE, *(library_of(word) if before == "--allocator" and word in by_path else word
                        for before, word in zip((None, *arguments), arguments))]


def heapsake(*arguments, **options):
    """Runs the heapsake of the build tree. The options are those of `run`."""
    return run(*command_line(*arguments), **options)


def record(trace, *command, options=(), allocator=None, **run_options):
    """Records a command into `trace`, with `options` for `record`. Returns the finished run."""
    if allocator:
        options = ["--allocator", allocator, *options]
    return heapsake("record", "-o", trace, *options, "--", *command, **run_options)


def peak_rss(*command):
    """The most memory that a command took, which must succeed."""
    return int(run(program("results/peak_rss.c"), *command).stdout.split()[-1])


def instructions(*command):
    """How many a command executes, by valgrind. Unlike a time, it is the same under load."""
    log = run("valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null",
              *command).stderr
    return int(log.partition("refs:")[2].split()[0].replace(",", ""))


def report(trace, *options):
    """The parsed `report --json` of a trace."""
    return json.loads(heapsake("report", trace, "--json", *options).stdout)


def traced(*command, report_options=(), **record_options):
    """Records a command as `record` does, and returns the report with every call site."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace"
        record(trace, *command, **record_options)
        return report(trace, "--top", "0", *report_options)


def unwrapped(text):
    """The words of a command's text, on one line: where a sentence wraps can depend on a path."""
    return " ".join(text.split())


def only(items):
    """The one item of a list, such as the process of a report."""
    items = list(items)
    assert len(items) == 1, f"expected one item, found {len(items)}"
    return items[0]


def pick(figures, *keys):
    return tuple(figures[key] for key in keys)


def phase(process, path):
    """The one occurrence of a phase."""
    return only(entry for entry in process["phases"] if entry["path"] == path)


def checkpoint(process, name):
    """The one checkpoint of this name."""
    return only(entry for entry in process["checkpoints"] if entry["name"] == name)


@functools.cache
def _compiled_programs_folder():
    # The cache keeps the object alive, and its finalizer removes the folder at exit.
    return tempfile.TemporaryDirectory(prefix="heapsake-programs-")


def _compiled(name, *command):
    """Runs a compiler, unless a process that shares scripts/test's folder has run the same command.
    Returns the path of its output."""
    shared = os.environ.get("HEAPSAKE_TEST_PROGRAMS") or _compiled_programs_folder().name
    folder = Path(shared) / hashlib.sha256(repr((name, *command)).encode()).hexdigest()[:12]
    folder.mkdir(mode=0o700, exist_ok=True)
    with open(f"{folder}.state", "a") as state:
        fcntl.flock(state, fcntl.LOCK_EX)
        if not os.fstat(state.fileno()).st_size:
            run(*command, "-o", folder / name)
            state.write("compiled")
    return folder / name


@functools.cache
def program(source, *flags, compiler=None, output=None):
    """Compiles tests/programs/SOURCE, once for each set of arguments, and returns its path.

    A .c file is C and anything else C++. The flags come last, so they can override -O0 and name
    libraries. The file is named `output`, or else after the source. Other tests may be running
    it, so change only a copy.
    """
    path = PROGRAMS / source
    is_c = path.suffix == ".c"
    if ON_NEWEST and not {"-shared", "-static", "-c"}.intersection(flags):
        flags = *flags, *newest_flags()
    if "-stdlib=libc++" in flags and LIBCXX_HEADERS.is_dir():
        flags = (*(flag for flag in flags if flag != "-stdlib=libc++"), "-nostdinc++", "-isystem",
                 LIBCXX_HEADERS, "-nostdlib++", "-l:libc++.so.1", "-l:libc++abi.so.1")
    return _compiled(output or path.stem, compiler or ("cc" if is_c else "c++"),
                     "-std=gnu11" if is_c else "-std=gnu++17", "-D_GNU_SOURCE", "-O0", "-g",
                     "-pthread", "-Wall", "-Wextra", "-Werror", "-I", SOURCE / "include", path,
                     *flags)


@functools.cache
def rust_program(source, *flags):
    """Compiles the Rust program whose root is tests/programs/SOURCE, as `program` does for C.

    SOURCE may be an absolute path. A main.rs is named after its folder. To optimize, pass
    "-Copt-level=2".
    """
    path = PROGRAMS / source
    name = path.parent.name if path.stem == "main" else path.stem
    if ON_NEWEST:
        flags = *flags, *(f"-Clink-arg={flag}" for flag in newest_flags())
    return _compiled(name, "rustc", "--edition=2021", "-g", "--crate-name", name, path, *flags)


@functools.cache
def syscall_numbers():
    """The number of each system call, by its name."""
    macros = run("cc", "-E", "-dM", "-include", "sys/syscall.h", "-x", "c", "/dev/null").stdout
    return dict(re.findall(r"#define __NR_(\w+) (\d+)", macros))


def exported_symbols(library):
    listing = run("nm", "--dynamic", "--defined-only", library).stdout
    return {line.split()[-1].split("@")[0] for line in listing.splitlines()}

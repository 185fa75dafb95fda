"""Builds the suites of tests/programs/frameworks with the real frameworks."""
import json
import re

from gate import new_path
from support import NEWEST, PROGRAMS, heapsake, newest, newest_flags, program

STRICT = ("-Wpedantic", "-Wshadow", "-Wconversion", "-Wold-style-cast")


def build(source, *flags, **options):
    return program(f"frameworks/{source}.cpp", *flags, **options)


def newest_headers():
    return "-isystem", newest("include")


def newest_libraries(*names):
    """Links with Debian unstable's libraries, which need its libstdc++ and its glibc."""
    return (*(newest(name) for name in (*names, "libstdc++.so.6", "libm.so.6", "libc.so.6")),
            f"-Wl,-rpath-link,{NEWEST}", *newest_flags())


def gtest_suite(version="installed"):
    if version == "installed":
        return build("gtest_header", build("gtest_suite", "-c", "-DWITH_MOCKS"), "-lgmock",
                     "-lgtest_main", "-lgtest")
    return build("gtest_suite", *newest_headers(), build("gtest_header", "-c", *newest_headers()),
                 *newest_libraries("libgtest_main.a", "libgtest.a"))


def catch2_suite(variant):
    if variant == "3":
        return build("catch2_suite", "-DWITH_HEADER", *newest_headers(),
                     *newest_libraries("libCatch2Main.a", "libCatch2.a"))
    if variant == "2, with main":
        return build("catch2_main", "-g0", "-DWITH_HEADER", build("catch2_suite", "-c"))
    main = build("catch2_main", "-c", "-g0")
    if variant == "2, in a file of its own":
        return build("catch2_header", main, build("catch2_suite", "-c"))
    return build("catch2_suite", "-DWITH_HEADER", main)


WRAPS = ("-Wl,--wrap=_ZN9benchmark5State16StartKeepRunningEv,"
         "--wrap=_ZN9benchmark5State17FinishKeepRunningEv")


def benchmark_suite(variant="installed"):
    if variant == "newest":
        return build("benchmark_main", *newest_headers(),
                     build("benchmark_suite", "-c", *newest_headers()),
                     *newest_libraries("libbenchmark.so"))
    # With the macro alone, the header finds no loop, just as with a static library.
    flags = {"installed": (), "wrapped": ("-DHEAPSAKE_BENCHMARK_WRAP", WRAPS),
             "unwrapped": ("-DHEAPSAKE_BENCHMARK_WRAP",)}[variant]
    return build("benchmark_main", *flags, build("benchmark_suite", "-c"), "-lbenchmark")


def line_of(function):
    """The line of faults.h that allocates in `use` or `lose`, as FILE:LINE."""
    lines = (PROGRAMS / "frameworks/faults.h").read_text().splitlines()
    return f"faults.h:{1 + next(i for i, line in enumerate(lines) if f'line: {function}' in line)}"


def policy_of(suite):
    path = new_path("policy.json")
    heapsake("policy", "-o", path, "--", suite)
    return path


def parsed(path):
    return json.loads(re.sub(r"(?m)^\s*//.*", "", path.read_text()))

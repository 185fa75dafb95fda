"""The types of what C++'s library allocates with a program's own allocator, and for other things
than containers."""
import json
from collections import defaultdict

import pytest
from block_types import types_by_owner
from cxx_programs import plain_name
from support import heapsake, only, program, record, traced

CONTAINERS = {
    "points": {"array of Point"},
    "numbers": {"array of long"},
    "text": {"array of char"},
    "set": {"std::unordered_set node of long", "std::unordered_set buckets of long"},
    "deque": {"std::deque map of Point", "std::deque buffer of Point"},
}
# All that is true of an arena's chunk, which begins with the container's first block.
CHUNK = {None, "array of char", "starts with Point", "starts with std::unordered_set node of long"}

OTHERS = {
    "valarray": {"array of double"},
    "shared_from_this": {"std::shared_ptr control block of Node"},
    "expired": {"std::shared_ptr control block of Point"},
    "deleter": {"Point", "std::shared_ptr control block of Point*"},
    "derived": {"Derived", "std::shared_ptr control block of Derived*"},
    "wide": {"array of Wide"},
    "new_array": {"array of Point"},
    "new_array_with_length": {"array of Node"},
    "new_wide_array": {"array of Wide"},
    "sum": {"array of char"},
    "stream": {"array of char"},
}
# These differ with the library. Their owners have more blocks, such as libc's.
OF_LIBSTDCXX = {"copy": "closure in make_closure", "exception": "thrown exception",
                "thread": "std::thread state of closure in start_thread", "file": "array of char"}
OF_LIBCXX = {"copy": "std::function wrapper of closure in make_closure",
             "exception": "message of an exception", "thread": "std::thread state"}


def plain(name):
    return name and plain_name(name)


def plain_set(names):
    return {plain(name) for name in names}


def types_in(source, build, trace):
    compiler, *flags = build.split()
    record(trace, program(f"types/{source}", *flags, compiler=compiler))
    found = defaultdict(set)
    for owner, name in types_by_owner(trace, "build", "--checkpoint", "built"):
        found[owner].add(plain(name))
    return found


@pytest.mark.parametrize("build", ["g++ -O0", "clang++ -O2"])
def test_an_allocator_gives_whole_arrays_unless_it_is_an_arena(build, trace):
    found = types_in("allocators.cpp", build, trace)
    for container, types in CONTAINERS.items():
        for allocator in ("malloc", "aligned", "pmr"):
            assert found[f"{allocator}.{container}"] == plain_set(types), allocator
        for arena in ("bump", "listed"):
            assert only(found[f"{arena}.{container}"]) in plain_set(CHUNK), (arena, container)
    assert found["monotonic.numbers"] == {None}


@pytest.mark.sanitized
@pytest.mark.parametrize("build", ["g++ -O2", "clang++ -O0 -stdlib=libc++"])
def test_smart_pointers_arrays_streams_threads_and_exceptions(build, trace):
    found = types_in("library.cpp", build, trace)
    for owner, types in OTHERS.items():
        assert found[owner] == plain_set(types), owner
    for owner, name in (OF_LIBCXX if "libc++" in build else OF_LIBSTDCXX).items():
        assert plain(name) in found[owner], owner

    # The length before the elements takes as much room as their alignment.
    answer = heapsake("why", trace, "--owner", "in_wide", "--checkpoint", "built", "--json")
    chain = only(only(json.loads(answer.stdout)["processes"])["chains"])
    assert chain["steps"][-1]["member"] == "[1].second"


def test_a_container_corrects_the_type_that_a_merged_function_gave(trace):
    found = types_in("merged.cpp", "g++ -O2 -flto -fno-inline-functions-called-once", trace)
    for owner, kind, element in [("numbers", "set", "long"),
                                 ("prices", "map", "std::pair<int, double>")]:
        assert found[owner] == plain_set(f"std::unordered_{kind} {part} of {element}"
                                         for part in ("node", "buckets"))


def test_a_function_whose_symbol_cannot_be_demangled_has_its_name_from_dwarf():
    """The tables go by names, and those of a new libc++ use manglings that libiberty lacks."""
    sites = only(traced(program("types/new_mangling.cpp"))["processes"])["sites"]
    site = only(site for site in sites if site["allocated_bytes"] == 4321)
    assert site["frames"][0]["function"] == "shop::open_till(int)"

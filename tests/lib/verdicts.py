"""Helpers for the programs of tests/programs/verdicts, which run on many libraries."""
import functools

from support import newest, newest_flags, program

# Debian's packages of these are in PACKAGES of scripts/common.sh.
LINKED = {"glibc": [], "jemalloc": ["-ljemalloc"], "mimalloc": ["-lmimalloc"],
          "tcmalloc": ["-ltcmalloc_minimal"], "tbb": ["-ltbbmalloc_proxy"]}
NEWEST_LINKED = {"glibc": [], "jemalloc": ["libjemalloc.so.*"], "mimalloc": ["libmimalloc.so.*"],
                 "tcmalloc": ["libtcmalloc_minimal.so.*"]}
GLIBCS = ["glibc", "newest-glibc"]
SYSTEMS = [*LINKED, *(f"newest-{name}" for name in NEWEST_LINKED)]


def flags_of(system):
    if system in LINKED:
        return "-Wl,--no-as-needed", *LINKED[system]
    libraries = map(newest, NEWEST_LINKED[system.removeprefix("newest-")])
    return *newest_flags(), "-Wl,--no-as-needed", *libraries


@functools.cache
def build(source, system="glibc", *flags):
    """Compiles one of those programs for one of SYSTEMS."""
    return program(f"verdicts/{source}", "-fno-builtin", *flags_of(system), *flags)

"""docs/json.md names the keys that the commands write, and no others."""
import json
import re

import pytest

from support import SOURCE, heapsake, program, record

pytestmark = pytest.mark.quick

# The keys of these objects are names that the program chose, so the docs cannot list them.
BY_NAME = {"labels", "owners", "counters", "roots", "sentinels", "phases"}
VALUES = {"root", "global", "thread_local", "mapping", "stack", "registers", "kernel", "loader",
          "pieces", "nothing", "fork", "exec", "exit", "signal", "exemption", "ignored",
          "disabled", "root_region", "attach", "detach", "python"}


def keys_in(value, by_name=False):
    if isinstance(value, list):
        return set().union(*map(keys_in, value))
    if not isinstance(value, dict):
        return set()
    return set().union(() if by_name else value, *(
        keys_in(item, not by_name and key in BY_NAME) for key, item in value.items()))


def test_the_document_and_the_output_have_the_same_keys(trace):
    written = set()

    def ask(*arguments):
        written.update(keys_in(json.loads(heapsake(*arguments, trace, "--json").stdout)))

    record(trace, program("gauges.c"))
    ask("report")
    for case in "leaks", "hits", "forked":
        record(trace, program("beyond_malloc/pools.c"), case, env={"SOURCE": "mapping"})
        ask("report")
        ask("why", "--sentinel", "marker", "--checkpoint", "now")
        ask("why", "--leaks")
    record(trace, program("beyond_malloc/pools.c"), "chain", env={"SOURCE": "block"})
    ask("report")
    ask("diff", "--from", "now", "--to", "exit")
    record(trace, program("verdicts/residue.c"), "left", env={"SIZE": 200, "AT": 100})
    ask("why", "--sentinel", "marker")

    record(trace, program("types/owners.cpp", "-O0"), "strong_parents", options=["--scan"])
    ask("why", "--leaks")
    record(trace, program("types/owners.cpp", "-O0"), "lent_to_threads")
    ask("why", "--site", "lent_to_threads", "--checkpoint", "now")

    record(trace, program("resident/resources.c"), "unjoined")
    ask("report")
    ask("explain")
    for source, case in [("resident/resources.c", "never_unmapped"),
                         ("resident/shapes.c", "interleaved"),
                         ("explain/services.cpp", "global_cache"),
                         ("explain/services.cpp", "spike_of_many_blocks"),
                         ("types/owners.cpp", "strong_parents")]:
        record(trace, program(source), case, options=["--scan"], cwd=trace.parent)
        ask("report")
        ask("explain")

    record(trace, program("gate/specimen.c"), options=["--scan"])
    ask("report")
    record(trace, program("gate/suite.c"), "skipped?0")
    ask("report")

    record(trace, program("drifting.c"), 1, 1, options=["--sample", "4KiB"])
    ask("report")
    ask("diff")
    for name in "1-killed", "1-attached", "1-python", "2":
        trace = SOURCE / f"tests/traces/version-{name}.trace"
        ask("report")
        ask("explain")

    named = set(re.findall(r"`([a-z_]+)`", (SOURCE / "docs/json.md").read_text()))
    assert written - named == set()
    assert named - written - VALUES == {"check", "report", "why", "diff", "explain", "malloc",
                                        "__lsan_do_leak_check"}

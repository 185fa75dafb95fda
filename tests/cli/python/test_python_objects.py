"""At a checkpoint, Python's objects have their types, and their variables and attributes names."""
import functools
import json
import re

import pytest

from pythons import SYSTEM_PYTHON, WITH_GIL, python
from support import PROGRAMS, heapsake, only, record, run

VERSIONS = [pytest.param("system", marks=pytest.mark.sanitized), *WITH_GIL]


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    @functools.cache
    def of(version):
        trace = tmp_path_factory.mktemp("holders") / "trace"
        output = record(trace, SYSTEM_PYTHON if version == "system" else python(version), "-S",
                        PROGRAMS / "python/holders.py", options=["--scan"],
                        env={"PYTHONMALLOC": "malloc"}).stdout
        return trace, json.loads(output)
    return of


def spell(chain):
    """The root, and then each object with the attribute that leads to it."""
    root = chain["root"]
    words = [f"{root.get('module') or root['function']}:{root.get('variable') or root['name']}"]
    for step in chain["steps"]:
        if not step["type"].startswith(("items of", "attributes of")):
            is_named = (step["member"] or "").isidentifier()
            words.append(f"{step['member']}={step['type']}" if is_named else step["type"])
    return " ".join(words)


@pytest.mark.parametrize("version", VERSIONS)
def test_chains_have_the_names_of_the_source(held, version):
    answer = json.loads(heapsake("why", held(version)[0], "--site", "holders.py", "--checkpoint",
                                 "held", "--top", "15", "--json").stdout)
    chains = {chain["steps"][-1]["size"] // 1000: spell(chain)
              for chain in only(answer["processes"])["chains"]
              if 100_000 <= chain["steps"][-1]["size"] < 108_000}
    frame = " cr_frame=frame" if version == "3.10" else ""
    assert chains == {
        100: "__main__:plain Plain rows=list bytes",
        101: "__main__:exposed Exposed größe=bytes",
        102: "__main__:slotted Slotted blob=bytes",
        103: "__main__:Settings type shared=dict bytes",
        104: f"__main__:task coroutine{frame} backlog=collections.deque bytes",
        105: "__main__:kept list list Leaf data=bytes",
        106: "wait:waiting set bytes",
        107: "checkpoint:local tuple bytearray "
             + ("bytes" if version == "3.15" else "data of bytearray"),
    }


@pytest.mark.parametrize("version", VERSIONS)
def test_objects_are_counted_as_the_collector_counts_them(held, version):
    trace, collected = held(version)
    text = heapsake("report", trace, "--checkpoint", "held", "--top", "0", "--depth", "1").stdout
    rows = {name: (int(blocks.replace(",", "")), retains) for blocks, retains, name
            in re.findall(r"(?m)^ +[\d.]+ \w+ +([\d,]+) +([\d.]+ \w+)  (\w+)$", text)}
    for name in "Leaf", "Plain", "Slotted", "coroutine", "module", "Event":
        assert rows[name][0] == collected[name], name
    assert rows["Plain"][1].startswith(("97.", "98.")), "the collector's links hold nothing"
    assert re.search(r"Types at held: 9\d% of the bytes and 9\d% of the blocks", text)


def test_keys_that_may_be_data_stay_out_of_the_trace(held):
    entries = run("zstd", "--decompress", "--stdout", held("3.12")[0], errors="replace").stdout
    assert "backlog" in entries and "SECRET" not in entries


def test_text_folds_what_is_inside_an_object(held):
    text = heapsake("why", held("3.13")[0], "--type", "bytes", "--site", "Plain.__init__",
                    "--checkpoint", "held").stdout
    rows = re.findall(r"(?m)^ +[\d.]+ KiB +(.*?)(?:  +\S+ at .*)?$", text)
    assert rows == ["global plain in __main__, a Plain", "└ Plain", "└ .rows  list", "└ [·]  bytes"]
    assert text.endswith("Plain.__init__ at holders.py:14\n")

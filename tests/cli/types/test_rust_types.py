"""The types of Rust's blocks, and the members that lead to them."""
import json
import os
import re

import pytest
from random_rust import Program, as_in_source
from support import heapsake, only, record, rust_program

# An optimized program takes seconds to compile, so CI has one.
SEEDS = range(int(os.environ.get("HEAPSAKE_TEST_SEEDS", 1)))
V0 = "-Csymbol-mangling-version=v0"


def random_score(seed, folder, *flags):
    program = Program(seed, type_count=10)
    record(folder / "trace", program.build(folder, *flags))
    return program.score(folder / "trace")


@pytest.mark.parametrize("flags", [(), (V0,), ("-Copt-level=2",)], ids=["O0", "O0-v0", "O2"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_has_its_own_types(seed, flags, tmp_path):
    score = random_score(seed, tmp_path, *flags)
    assert not score.wrong
    assert score.typed_share >= 0.95, score.unknown


@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.parametrize("seed", SEEDS)
def test_less_debug_info_gives_no_wrong_type(seed, level, tmp_path):
    score = random_score(seed, tmp_path, f"-Cdebuginfo={level}")
    assert not score.wrong
    assert score.right


# By the field of All that a chain starts with: the member and the type of each further step.
MARK = "mark", "Mark"
IN_ARRAY = [("", "array of Item"), ("[·].mark", "Mark")]
IN_ITEM = [("", "Item"), MARK]
BYTES = [("", "array of u8")]
CHAINS = {
    **dict.fromkeys(["vec", "deque", "heap", "boxed_slice", "reference"], IN_ARRAY),
    **dict.fromkeys(["boxed", "boxed_any", "non_null", "atomic"], IN_ITEM),
    **dict.fromkeys(["string", "path", "os_string", "c_string", "boxed_str"], BYTES),
    **dict.fromkeys(["option", "cell", "unsafe_cell", "lock", "uninit", "manual"],
                    [(".mark", "Mark")]),
    "list": [("", "LinkedList node of Item"), MARK],
    "hash_map": [("", "HashMap table of (u8, Item)"), ("[·].value.mark", "Mark")],
    "hash_set": [("", "HashSet table of Item"), ("[·].mark", "Mark")],
    # Both variants have a pointer where the Mark's is, so its path ends at the enum.
    "recursive": [("", "HashMap table of (u8, Json)"),
                  ("[·].value.Object.0", "HashMap table of (u8, Json)"), ("[·].value", "Mark")],
    "tree_map": [("", "BTreeMap node of (u8, Item)"), ("[·].value.mark", "Mark")],
    "tree_set": [("", "BTreeSet node of Item"), ("[·].mark", "Mark")],
    "tall_tree": [("", "BTreeMap node of (u8, Option<Item>)"), ("[·].value.mark", "Mark")],
    "closure": [("", "closure from All::new"), ("captured.mark", "Mark")],
    "future": [("", "future from wait"), (None, "Mark")],
    "rc": [("", "Rc of RefCell<Item>"), MARK],
    "rc_slice": [("", "Rc of [Item]"), ("[·].mark", "Mark")],
    "rc_any": [("", "Rc of Item"), MARK],
    "rc_aligned": [("", "Rc of Aligned"), ("0.mark", "Mark")],
    "weak": [("", "Rc of Item"), MARK],
    "arc": [("", "Arc of Mutex<Item>"), MARK],
    "arc_slice": [("", "Arc of [Item]"), ("[·].mark", "Mark")],
    "rc_str": [("", "Rc of str")],
    "arc_str": [("", "Arc of str")],
    "tuple": [(".1.mark", "Mark")],
    "shape": [(".Named.item.mark", "Mark")],
}


@pytest.mark.parametrize("level", [0, 2])
def test_each_container_names_its_blocks_and_members(level, trace):
    record(trace, rust_program("types/containers.rs", f"-Copt-level={level}"))
    answer = heapsake("why", trace, "--phase", "marks", "--top", "0", "--json").stdout
    found = {}
    for chain in only(json.loads(answer)["processes"])["chains"]:
        found[chain["steps"][-1]["owner"]] = [
            (step["member"] and re.sub(r"\[\d+\]", "[·]", step["member"]),
             as_in_source(step["type"])) for step in chain["steps"][1:]]
    assert found == {field: [(field + steps[0][0], steps[0][1]), *steps[1:]]
                     for field, steps in CHAINS.items()}

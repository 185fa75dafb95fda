"""A step's member is the C expression that the program stored the pointer through.

The programs are seeded: nests of structs, unnamed structs and arrays, with a pointer in each leaf.
"""
import json
import random

import pytest

from support import heapsake, only, program, record

FIRST_SIZE = 1000  # each leaf points at a block of its own size, from here up


def nest(rng, depth, names):
    """The members of a random struct, and the paths to the pointers in it."""
    members, paths = [], []
    for _ in range(rng.randint(2, 4)):
        name = f"m{next(names)}"
        counts = [rng.randint(2, 3) for _ in range(rng.choice([0, 0, 0, 1, 2]))]
        suffix = "".join(f"[{count}]" for count in counts)
        place = name + "".join(f"[{rng.randrange(count)}]" for count in counts)
        kind = rng.choice(["pointer", "padding", "bits"] + ["named", "unnamed"] * (depth < 3))
        if kind == "pointer":
            pointer = rng.choice(["void *", "char *const volatile ", "handle "])
            members.append(f"{pointer}{name}{suffix};")
            paths.append(place)
        elif kind == "padding":
            members.append(f"{rng.choice(['char', 'short', 'double'])} {name}{suffix};")
        elif kind == "bits":
            members.append(f"unsigned {name} : {rng.randint(1, 20)};")
        else:
            body, inner = nest(rng, depth + 1, names)
            members.append(f"struct {{ {body} }} {name}{suffix};" if kind == "named"
                           else f"struct {{ {body} }};")
            paths += [f"{place}.{path}" for path in inner] if kind == "named" else inner
    return " ".join(members), paths


def write_program(path, seed):
    """Returns the member that points at each size of block."""
    rng, names, paths = random.Random(seed), iter(range(10**6)), []
    while len(paths) < 12:
        body, paths = nest(rng, 0, names)
    stores = "\n".join(f"*(void **)&top->{member} = malloc({FIRST_SIZE + index});"
                       for index, member in enumerate(paths))
    path.write_text(f"""
        #include <heapsake.h>
        #include <stdlib.h>
        typedef struct declared_only *handle;
        typedef struct {{ {body} }} nest;
        nest *volatile root;
        __attribute__((noinline)) static void fill(nest *top) {{ {stores} }}
        int main(void)
        {{
            nest *top = calloc(1, sizeof *top);
            root = top;
            heapsake_owner_push("leaf");
            fill(top);
            heapsake_owner_pop();
            heapsake_root("top", top);
            heapsake_checkpoint("full");
        }}""")
    return {FIRST_SIZE + index: member for index, member in enumerate(paths)}


@pytest.mark.parametrize("seed, compiler, flags", [
    pytest.param(1, "gcc", ["-O0"], marks=[pytest.mark.quick, pytest.mark.sanitized]),
    (2, "gcc", ["-O2"]), (3, "clang", ["-O0"]), (4, "clang", ["-O2"]),
    (5, "gcc", ["-O2", "-gdwarf-2"]), (6, "gcc", ["-O2", "-gdwarf-4", "-gz"]),
    (7, "gcc", ["-O2", "-fdebug-types-section"]), (8, "gcc", ["-O2", "-flto"])])
def test_each_step_names_the_member_that_was_assigned(tmp_path, trace, seed, compiler, flags):
    expected = write_program(tmp_path / "nest.c", seed)
    record(trace, program(tmp_path / "nest.c", "-fno-strict-aliasing", *flags, compiler=compiler))
    answer = json.loads(heapsake("why", trace, "--json", "--top", "0", "--owner", "leaf", "--root",
                                 "top", "--checkpoint", "full").stdout)
    chains = [chain["steps"] for chain in only(answer["processes"])["chains"]]
    assert {steps[0]["type"] for steps in chains} == {"nest"}
    assert {steps[1]["size"]: steps[1]["member"] for steps in chains} == expected


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_block_with_a_wrappers_header_is_no_array_of_bytes(level, trace):
    record(trace, program("types/prefixed.c", level))
    answer = heapsake("why", trace, "--site", "main", "--checkpoint", "now", "--json").stdout
    chains = only(json.loads(answer)["processes"])["chains"]
    assert {chain["root"]["name"]: only(chain["steps"])["type"] for chain in chains} == {
        "account": None, "bytes": "array of unsigned char"}

"""Every way into the allocator behaves as it does untraced, and records each block once."""
import pytest
from hazards import build, figures, functions, made_by, recorded, strays, undisturbed
from support import ON_NEWEST, allocators_with_own_api, library_of, only, run

pytestmark = [pytest.mark.quick, pytest.mark.newest]


def test_blocks_from_before_the_shims_constructor(allocator):
    library = build("early_library.c", "-shared", "-fPIC", "-Wl,-z,initfirst", output="early.so")
    _, (process,) = undisturbed(build("early.c", library), allocator=allocator)
    assert made_by(process, "construct_early") == (3, 101 + 202 + 320, 320)
    assert made_by(process, "preinit") == (1, 77, 0)
    assert made_by(process, "main") == (1, 5000, 5000)
    assert any({"dlsym", "___dlsym"} & set(names) and "construct_early" in names
               for names in map(functions, process["sites"]))
    assert strays(process) == (0, 0)


def check_each_call(output, process):
    """Each call that gave a block is an owner with just that block. Returns the outcomes."""
    outcomes = {call: (size, int(error))
                for call, size, error in (line.split("|") for line in output.splitlines())}
    owners = {name: figures(owner) for name, owner in process["owners"].items()
              if owner["allocations"] and name not in ("(none)", "old")}
    assert owners == {call: (1, int(size), 0)
                      for call, (size, _) in outcomes.items() if size != "null"}
    assert strays(process) == (0, 0)
    return outcomes


def test_awkward_arguments_get_the_allocators_own_answer(allocator):
    output, (process,) = undisturbed(build("edge_arguments.c"), allocator=allocator)
    assert len(check_each_call(output, process)) == 46
    assert figures(process["owners"]["old"]) == (6, 6 * 40, 40)


def test_pvalloc(allocator):
    # jemalloc has none before 5.3.1. Untraced, freeing glibc's block would crash.
    record = recorded if allocator == "jemalloc" and not ON_NEWEST else undisturbed
    output, (process,) = record(build("edge_arguments.c"), "pvalloc", allocator=allocator)
    assert "pvalloc(100)|100|" in output
    # The newest jemalloc and tcmalloc round a huge size up to 0.
    if not ON_NEWEST or allocator in ("system", "mimalloc"):
        assert check_each_call(output, process)["pvalloc(huge)"][0] == "null"


def test_every_form_of_new_and_its_failures(allocator):
    program = build("new_forms.cpp")
    output, (process,) = recorded(program, allocator=allocator)
    assert output == run(program).stdout
    assert [line.split() for line in output.splitlines()] == [
        4 * ["bad_alloc:0"] + 4 * ["null:0"],
        4 * ["bad_alloc:3"] + 4 * ["null:3"],
        4 * ["own:1"] + 4 * ["null:1"]]
    assert made_by(process, "use_every_form()") == (13, 4095, 0)
    assert made_by(process, "give_up_at_third_call()") == (24, 240, 0)
    assert strays(process) == (0, 0)


def test_other_forms_lead_to_the_programs_own_new(allocator):
    program = build("new_replaced.cpp", "-Wno-sized-deallocation")
    output, (process,) = recorded(program, allocator=allocator)
    assert output == run(program).stdout == "3 3\n"
    assert made_by(process, "operator new(unsigned long)") == (3, 600 + 3 * 16, 0)


@pytest.mark.parametrize("linked", allocators_with_own_api())
def test_an_allocators_own_entry_points_mix_with_malloc(linked):
    program = build("native_entry_points.c", f"-DWITH_{linked.upper()}", library_of(linked))
    _, processes = undisturbed(program)
    process = only(processes)
    assert process["allocator"] == linked
    assert made_by(process, "main") == (600, 100 * (100 + 5000 + 200 + 400 + 800 + 3000), 0)
    assert strays(process) == (0, 0)

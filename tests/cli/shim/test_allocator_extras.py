"""jemalloc's and mimalloc's own entry points are recorded however they are bound, and exist only
where the allocator has them."""
import pytest
from hazards import build, figures, functions, made_by, recorded, strays, undisturbed
from support import allocators_with_own_api, library_of, program

pytestmark = pytest.mark.newest

BINDINGS = {
    "lazy": ["-Wl,-z,lazy"],
    "now": ["-Wl,-z,now,-z,relro"],
    "no-plt": ["-fno-plt"],
    "fixed-lazy": ["-no-pie", "-fno-pie", "-Wl,-z,lazy"],
    "fixed-now": ["-no-pie", "-fno-pie", "-Wl,-z,now"],
    "dlsym": ["-DBY_DLSYM"],
    "plugin": ["-shared", "-fPIC"],
}
LINKED = pytest.mark.parametrize("linked", allocators_with_own_api())


def check_each_call(linked, binding, *options):
    path = program("beyond_malloc/extras.c", "-fno-builtin", "-Wno-unused-result",
                   *BINDINGS[binding], f"-DWITH_{linked.upper()}", library_of(linked))
    command = [build("plugin_host.c"), path] if binding == "plugin" else [path]
    output, (process,) = recorded(*command, allocator=linked, options=options)
    sizes = {call: int(size) for call, _, size in
             (line.rpartition("|") for line in output.splitlines()) if call}
    assert len(sizes) == {"jemalloc": 6, "mimalloc": 76}[linked]

    owners = {name: figures(owner) for name, owner in process["owners"].items()
              if owner["allocations"] and name != "(none)"}
    assert owners.pop("setup")[2] == 0
    if linked == "mimalloc":
        assert owners.pop("destroyed") == (4001, 4 * 500500 + (20 << 20), 0)
        assert owners.pop("survivor") == (1, 777, 777)
    assert owners == {call: (1, size, 0) for call, size in sizes.items()}
    assert made_by(process, "call_each", "plugin_run") == (len(sizes), sum(sizes.values()), 0)
    assert not any(functions(site)[0].startswith("hook_") for site in process["sites"])
    assert strays(process) == (0, 0)


@LINKED
@pytest.mark.parametrize("binding", BINDINGS)
def test_each_call_is_recorded_once(linked, binding):
    check_each_call(linked, binding)


@LINKED
def test_scanning_leaves_the_contents_alone(linked):
    check_each_call(linked, "lazy", "--scan")


def test_a_probe_finds_only_what_the_allocator_has(allocator):
    output, (process,) = undisturbed(program("beyond_malloc/probe.c"), allocator=allocator)
    jemalloc, mimalloc = int(allocator == "jemalloc"), int(allocator == "mimalloc")
    assert output == f"mallocx {jemalloc} {jemalloc}\nmi_malloc {mimalloc} {mimalloc}\n"
    assert made_by(process, "main") == ((1, 123, 0) if jemalloc or mimalloc else (0, 0, 0))

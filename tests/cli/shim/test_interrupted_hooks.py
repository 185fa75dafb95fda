"""Signal handlers that catch a thread inside the shim."""
import pytest
from hazards import build, functions, made_by, recorded, sites_of, strays
from support import traced

pytestmark = pytest.mark.newest


@pytest.mark.parametrize("how", ["step", "timer"])
def test_a_handler_that_interrupts_the_shim_loses_nothing(how, allocator):
    output, (process,) = recorded(build("interrupted_shim.c", "-Wl,-z,now"), how,
                                  allocator=allocator)
    rounds, interruptions = map(int, output.split())
    assert interruptions >= 1000
    assert made_by(process, "in_handler") == (interruptions, 200 * interruptions, 0)
    assert made_by(process, "one_round") == (2 * rounds, 60 * rounds, 0)
    assert strays(process) == (0, 0)
    for site in sites_of(process, "in_handler"):
        assert "main" in functions(site) and not site["truncated"]


@pytest.mark.parametrize("way, afterwards", [("jump", 1000), ("exit", 0)])
def test_a_handler_need_not_return_to_the_shim(way, afterwards):
    _, (process,) = recorded(build("abandoned_hook.c", "-Wl,-z,now"), way)
    assert made_by(process, "main") == (1, 100, 100)
    assert made_by(process, "afterwards", "main") == (afterwards, 31 * afterwards, 0)
    assert strays(process) == (0, 0)


def test_a_child_forked_inside_the_shim_runs_on_and_is_accounted_for():
    result = traced(build("abandoned_hook.c", "-Wl,-z,now"), "fork")
    assert result["incomplete_reasons"]
    assert all("forked a child" in reason for reason in result["incomplete_reasons"])
    assert made_by(result["processes"][0], "interrupted") == (1, 24, 0)
    for process in result["processes"]:
        assert process["complete"]
        assert made_by(process, "afterwards", "main") == (1000, 31000, 0)

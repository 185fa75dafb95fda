"""Forks, spawns, execs and daemons: all are in one trace, or the trace says which is not."""
import pytest
from hazards import (assert_busy_forks, build, figures, made_by, reasons, recorded, strays,
                     undisturbed)
from support import ON_NEWEST, only, record, report, traced

pytestmark = pytest.mark.newest

PARENT = (3, 1000 + 200 + 30, 200 + 30)


def test_forks_while_other_threads_allocate(allocator):
    _, (parent, *children) = undisturbed(build("busy_forks.c"), allocator=allocator)
    assert_busy_forks(parent, children)


@pytest.mark.quick
@pytest.mark.parametrize("way", ["fork", "Fork"])
def test_a_forked_child_knows_what_it_inherited(way, allocator):
    _, (parent, child) = undisturbed(build("children.c"), way, allocator=allocator)
    assert figures(parent["owners"]["parent"]) == PARENT
    assert (child["parent_pid"], child["exit_status"]) == (parent["pid"], 7)
    assert child["command"] == parent["command"]
    assert child["owners"]["parent"] == {
        "allocations": 0, "allocated_bytes": 0, "peak_bytes": 1200, "unfreed_bytes": 1000,
        "mapped_bytes": 0, "peak_mapped_bytes": 0}
    assert figures(*child["sites"]) == (1, 50, 50)
    assert strays(parent) == strays(child) == (0, 0)


def test_a_fork_past_libc_is_traced_with_a_warning():
    _, (parent, child) = undisturbed(build("children.c"), "syscall")
    assert figures(parent["owners"]["parent"]) == PARENT
    assert figures(*child["sites"]) == (1, 50, 50)
    assert "inherited are unknown" in " ".join(child["warnings"])


SPAWNS = ["vfork", "posix_spawn", "posix_spawnp", "system", "popen"]


@pytest.mark.parametrize("way", SPAWNS)
def test_a_spawned_child_is_traced_apart(way, allocator):
    if ON_NEWEST and way in ("system", "popen"):
        allocator = "system"  # The machine's shell cannot load the newest allocators.
    _, (parent, *shell, child) = undisturbed(build("children.c"), way, allocator=allocator)
    assert len(shell) == (way in ("system", "popen"))
    assert figures(parent["owners"]["parent"]) == PARENT
    assert (parent["ended_by"], parent["exit_status"]) == ("exit", 0)
    assert (child["command"][1:], child["exit_status"]) == (["child"], 7)
    assert made_by(child, "in_child") == (1, 50, 50)
    assert child["allocator"] == allocator
    assert child["totals"]["inherited_bytes"] == 0


@pytest.mark.parametrize("way", SPAWNS)
def test_a_child_that_is_not_traced_is_named(way):
    static = build("children.c", "-static", output="static-child")
    assert "static-child, which was not traced" in reasons(traced(build("children.c"), way, static))


@pytest.mark.parametrize("way", ["wordexp", "bare_calls"])
def test_a_child_that_starts_past_the_hooks_is_traced_or_missed_aloud(way):
    result = traced(build("children.c"), way)
    child = only(process for process in result["processes"] if process["command"][1] == "child")
    assert result["complete"] and made_by(child, "in_child") == (1, 50, 50)
    static = build("children.c", "-static", output="static-child")
    assert "was not traced" in reasons(traced(build("children.c"), way, static))


def test_a_child_from_before_an_exec_is_not_missed_after_it():
    assert traced("sh", "-c", '"$0" child; exec "$0" nothing', build("children.c"))["complete"]


def test_an_exec_that_fails_changes_nothing(allocator):
    _, processes = undisturbed(build("children.c"), "failing", allocator=allocator)
    assert figures(only(processes)["owners"]["parent"]) == PARENT
    assert only(processes)["ended_by"] == "exit"


def test_every_form_of_exec_in_a_chain(allocator):
    _, images = undisturbed(build("exec_chain.c"), 0, allocator=allocator, status=5)
    assert len({image["pid"] for image in images}) == 1
    assert [image["ended_by"] for image in images] == 9 * ["exec"] + ["exit"]
    assert [(image["command"][1], made_by(image, "main")) for image in images] == [
        (str(step), (1, 100 + step, 100 + step)) for step in range(10)]


def test_an_exec_with_a_cleared_environment_is_named(trace):
    record(trace, "env", "-i", build("exec_chain.c"), 9, status=5)
    assert "exec_chain, which was not traced" in reasons(report(trace))


@pytest.mark.parametrize("way, images", [("by-hand", 3), ("libc", 2), ("retitled", 3)])
def test_a_daemon_keeps_its_files_and_is_traced(way, images, allocator, tmp_path):
    _, processes = recorded(build("daemon.c"), way, tmp_path, allocator=allocator)
    assert [process["exit_status"] for process in processes] == images * [0]
    assert made_by(processes[-1], "churn") == (200000, 200000 * 17, 0)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == 16 * [b"mine"]


def test_a_daemon_is_traced_into_a_relative_path(tmp_path):
    (tmp_path / "files").mkdir()
    record("trace", build("daemon.c"), "by-hand", "files", cwd=tmp_path)
    result = report(tmp_path / "trace")
    assert result["complete"]
    assert made_by(result["processes"][-1], "churn") == (200000, 200000 * 17, 0)

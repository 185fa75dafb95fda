"""Each kind of finding, on a program that has just that fault."""
import os
import signal

import pytest
from explaining import explained, follow, line_of, of_kind, screen_of
from resident import MIB, functions, shapes
from support import command_line, only, program, record, report, started, unwrapped, wait_until

pytestmark = pytest.mark.sanitized


def services():
    return program("explain/services.cpp")


@pytest.mark.parametrize("case, member, size",
                         [("global_cache", "sessions", 200 * 40 << 10),
                          ("growing_vector", "Log::latencies", 8 * MIB),
                          ("growth_after_a_long_wait", "replies", 200 * 40 << 10),
                          ("growth_on_a_large_base", "history", None),
                          ("two_containers_of_one_site", "Store::archive", 8000 << 10)])
def test_growth(trace, case, member, size):
    growth = only(of_kind(explained(trace, services(), case), "growth", "spike", "leak"))
    assert growth["kind"] == "growth" and growth["member"].endswith(member)
    assert growth["start_bytes"] + growth["bytes"] == pytest.approx(size or 700 * 20 << 10, rel=0.2)
    assert growth["bytes_per_second"] == pytest.approx(growth["bytes"] / growth["wall_us"] * 1e6,
                                                       rel=0.01)
    assert member.split("::")[-1] in follow(growth)


def test_a_short_last_stretch_does_not_make_a_bounded_container_grow(trace):
    record(trace, services(), "two_containers_seen_close_to_the_end", options=["--scan"])
    assert only(of_kind(explained(trace), "growth"))["member"].endswith("Store::archive")


def test_one_sighting_does_not_make_a_small_share_of_a_site_grow(trace):
    record(trace, services(), "two_containers_seen_once", options=["--scan"])
    document = explained(trace)
    assert only(of_kind(document, "growth"))["member"].endswith("Queues::archive")
    assert all(each["bytes"] < MIB / 4 for each in of_kind(document, "holder"))


def test_the_path_leads_to_the_largest_member(trace):
    growth = only(explained(trace, services(), "growth_in_one_member_of_two")["findings"])
    assert growth["path"][-1].endswith(".body→ array of char")


def test_a_container_that_grew_until_the_program_fell_idle_is_a_holder_with_a_warning(trace):
    holder = only(explained(trace, services(), "growth_before_a_long_wait")["findings"])
    assert holder["kind"] == "holder" and "may have no bound" in holder["text"]


@pytest.mark.parametrize("case, function, size",
                         [("spike_of_many_blocks", "render_report", 8000 * 4137),
                          ("spike_of_one_block", "reserve_briefly", 256 * MIB)])
def test_a_spike(trace, case, function, size):
    document = explained(trace, services(), case)
    spike = only(of_kind(document, "spike", "growth"))
    assert any(function in frame["function"] for frame in spike["frames"])
    assert spike["bytes"] == pytest.approx(size, rel=0.02) and spike["spikes"] == 1
    assert all(holder["bytes"] < 2 * MIB for holder in of_kind(document, "holder"))
    assert function in follow(spike) or "rows" in follow(spike)


def test_churn(trace):
    churn = only(explained(trace, services(), "churn")["findings"])
    assert (churn["kind"], churn["blocks"], churn["bytes"]) == ("churn", 100000, 100000 * 41)
    assert "format_number" in line_of(churn)["function"] and "100,000" in follow(churn)


def test_a_leak_is_told_with_what_it_loses_and_is_no_growth(trace):
    leak = only(explained(trace, services(), "leak")["findings"])
    assert (leak["kind"], leak["blocks"], leak["bytes"]) == ("leak", 400, 200 * (10240 + 24))
    assert leak["type"].endswith("Job") and leak["path"] == ["Job", "─.input→ array of char"]
    assert "drop_job" in follow(leak)


def test_a_server_that_is_interrupted_while_idle(trace):
    with started(
            *command_line("explain", "-o", trace, "--", services(), "leak_and_wait")) as explain:
        assert explain.stdout.readline() == "waiting\n"
        wait_until(lambda: any(entry["unreachable_blocks"] > 190 for process in report(trace)[
            "processes"] for entry in process["checkpoints"]))
        os.killpg(explain.pid, signal.SIGINT)
        text = unwrapped(explain.communicate()[0])
    assert explain.returncode == 0 and "killed by signal 2" in text
    assert "blocks at the last checkpoint, periodic" in text and "no checkpoint at exit" in text


@pytest.mark.parametrize("shape, function, size, actions", [
    ("pool_in_turns", "keep_summary", 125 * MIB, ["malloc_trim", "fewer_arenas"]),
    ("thinned", "thinned", 47 * MIB, []), ("interleaved", "remember", 47 * MIB, ["move_site"])])
def test_fragmentation_in_a_program_that_takes_no_checkpoint(trace, shape, function, size, actions):
    document = explained(trace, shapes(), shape, env={"NO_CHECKPOINT": 1, "HOLD_MS": 500})
    finding = only(of_kind(document, "fragmentation"))
    assert functions(finding)[0] == function and finding["bytes"] == pytest.approx(size, rel=0.02)
    assert [entry["action"] for entry in finding["advice"]] == actions
    assert screen_of(trace).count("\n  try ") == len(actions)
    assert "Resident memory at" in follow(finding)


def test_the_command_names_the_one_image_of_a_process_that_execs(trace):
    holder = only(explained(trace, "env", program("explain/keeper.c"), "keep")["findings"])
    assert holder["command"].endswith(f"--process {holder['pid']}#2") and "keep" in follow(holder)


def test_mappings(trace):
    document = explained(trace, program("resident/resources.c"), "never_unmapped", cwd=trace.parent)
    assert [(finding["kind"], finding["bytes"] // MIB, finding["calls"])
            for finding in document["findings"]] == [("mappings", 80, 6), ("mappings", 20, 1)]


def test_anonymous_mappings_count_by_what_is_resident(trace):
    document = explained(trace, shapes(), "outside", cwd=trace.parent)
    assert [finding["bytes"] // MIB
            for finding in of_kind(document, "mappings")] == [32, pytest.approx(10, abs=1)]


def test_threads(trace):
    threads = only(explained(trace, program("resident/resources.c"), "unjoined")["findings"])
    assert (threads["kind"], threads["threads"], threads["bytes"]) == ("threads", 201, 1601 * MIB)
    assert "never joined" in follow(threads)

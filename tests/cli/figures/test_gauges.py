"""Labels, counters, and the readings of RSS and time at the edges of phases.

Times are compared only with each other and with what the program itself waited for, which holds
however busy the machine is.
"""
import pytest

from support import heapsake, only, phase, program, record, report

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]

MIB = 1 << 20


@pytest.fixture(scope="module")
def gauges_trace(tmp_path_factory):
    trace = tmp_path_factory.mktemp("gauges") / "trace"
    record(trace, program("gauges.c"))
    return trace


@pytest.fixture(scope="module")
def gauges(gauges_trace):
    return only(report(gauges_trace)["processes"])


def test_a_label_keeps_its_last_value(gauges):
    assert gauges["labels"] == {"build": "release", "empty": ""}


def test_counters_keep_their_range(gauges):
    assert gauges["counters"] == {"queue": {"last": -2, "min": -2, "max": 50},
                                  "extreme": {"last": 2**63 - 1, "min": -2**63, "max": 2**63 - 1}}


@pytest.mark.parametrize("path, peak", [("all", 9), ("all/fill", 9), ("all/sleep", -2)])
def test_a_phase_has_the_values_of_its_own_time(gauges, path, peak):
    assert phase(gauges, path)["counters"] == {"queue": {"peak": peak, "end": -2},
                                               "extreme": {"peak": -2**63, "end": -2**63}}


def test_the_text_shows_them(gauges_trace):
    lines = [line.split() for line in heapsake("report", gauges_trace).stdout.splitlines()]
    assert ["build", "release"] in lines
    assert "queue -2 at the end, and from -2 to 50".split() in lines


def test_a_phase_covers_what_the_program_waited_for(gauges):
    sleep = phase(gauges, "all/sleep")
    assert sleep["wall_us"] >= 30_000 and sleep["cpu_us"] < sleep["wall_us"]
    assert phase(gauges, "all/spin")["cpu_us"] >= 30_000


def test_times_nest(gauges):
    outer, *inner = gauges["phases"]
    for key in "wall_us", "cpu_us":
        assert sum(each[key] for each in inner) <= outer[key]
    assert outer["cpu_us"] <= gauges["totals"]["cpu_us"]
    starts = [each["start_us"] for each in gauges["phases"]]
    assert starts == sorted(starts) and starts[-1] <= gauges["totals"]["wall_us"]


def test_rss_follows_the_pages(gauges):
    touch, release = phase(gauges, "all/touch"), phase(gauges, "all/release")
    # The kernel's count lags by some pages for each processor.
    assert touch["end_rss_bytes"] - touch["start_rss_bytes"] == pytest.approx(32 * MIB, abs=4 * MIB)
    assert release["start_rss_bytes"] - release["end_rss_bytes"] == pytest.approx(32 * MIB,
                                                                                  abs=4 * MIB)
    outer = phase(gauges, "all")
    for each in gauges["phases"]:
        assert (0 < min(each["start_rss_bytes"], each["end_rss_bytes"])
                <= max(each["start_rss_bytes"], each["end_rss_bytes"]) <= each["peak_rss_bytes"]
                <= outer["peak_rss_bytes"] <= gauges["totals"]["peak_rss_bytes"])


def test_short_phases_have_exact_heap_figures_and_a_recent_rss(trace):
    record(trace, program("gauges.c"), "short")
    phases = only(report(trace)["processes"])["phases"]
    page = 32 * MIB // len(phases)
    for touched, each in enumerate(phases, 1):
        assert (each["allocations"], each["added_peak_bytes"]) == (1, touched)
        # The spool's pages count too, and a huge page comes at once.
        assert each["end_rss_bytes"] - phases[0]["start_rss_bytes"] == pytest.approx(
            touched * page, abs=4 * MIB)


def test_the_programs_own_mapping_is_no_block(gauges):
    totals = gauges["totals"]
    assert (totals["peak_mapped_bytes"], totals["mapped_bytes"], totals["peak_bytes"]) == (
        32 * MIB, 0, 0)

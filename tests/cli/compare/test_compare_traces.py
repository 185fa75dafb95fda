"""`heapsake compare` of two traces matches by name, so it survives a rebuild."""
import json

import pytest

from results_files import results, rows, steps
from support import heapsake, program, record, run, unwrapped

pytestmark = pytest.mark.sanitized


def recorded(folder, before, after, **options):
    record(folder / "before", *before)
    record(folder / "after", *after, **options)
    return folder / "before", folder / "after"


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("rebuilt"),
                    [program("results/rebuilt.c", output="app.sock-1")],
                    [program("results/rebuilt.c", "-DLATER", "-O2", output="renamed")])


def test_json_across_a_rebuild(rebuilt):
    document = json.loads(heapsake("compare", *rebuilt, "--json").stdout)
    assert [(side["peak_bytes"], side["phases"]["setup"]["retained_bytes"],
             side["phases"]["load"]["retained_bytes"], side["owners"]["documents"]["peak_bytes"])
            for side in (document["baseline"], document["candidate"])] == [
        (1296, 96, 1000, 1000), (1796, 96, 1500, 1500)]
    sites = [(site["frames"][0]["function"], site["frames"][0]["module"],
              site["baseline"]["unfreed_bytes"], site["candidate"]["unfreed_bytes"])
             for site in document["sites"]]
    assert sites[0] == ("load", "renamed", 1000, 1500)
    assert sorted(sites[1:]) == [("new_cache", "renamed", 0, 200),
                                 ("old_cache", "app.sock-1", 200, 0)]
    assert document["sites"][0]["frames"][0]["line"] > 1000
    assert document["failures"] == document["missing_evidence"] == []


def test_text_across_a_rebuild(rebuilt):
    text = heapsake("compare", *rebuilt).stdout
    for start in ["run peak_bytes 1.27 KiB 1.75 KiB +38.6%",
                  "phase load retained_bytes 1000 B 1.46 KiB +50.0%",
                  "owner documents peak_bytes 1000 B 1.46 KiB +50.0%",
                  "+500 B +500 B +500 B load", "-200 B -200 B -1 -200 B old_cache"]:
        assert any(row.startswith(start) for row in rows(text)), (start, text)
    assert "steady" not in text and "phase setup" not in text


def test_owners_are_left_out_where_there_are_none(tmp_path):
    traces = recorded(tmp_path, steps("new:100"), steps("new:200"))
    assert "(none)" not in heapsake("compare", *traces).stdout
    assert "owner (none) peak_bytes 100 B 200 B +100.0% over 5%" in rows(heapsake(
        "compare", *traces, "--max-increase", "owners.(none).peak_bytes=5", status=1).stdout)
    traces = recorded(tmp_path, steps("new:100"), steps("new:200", "owner:cache", "new:1"))
    assert "owner (none) peak_bytes 100 B 200 B +100.0%" in rows(
        heapsake("compare", *traces).stdout)


def test_sites_that_look_alike_make_one_row(tmp_path):
    source = tmp_path / "two.c"
    source.write_text("""#include <stdlib.h>
        void *make(int size) { return malloc(size); }
        void *first(int size) { return make(size); }
        void *second(int size) { return make(2 * size); }
        int main(int count, char **words) { first(100 * count); second(100 * count); }""")
    run("cc", "-g", source, "-o", tmp_path / "two")
    traces = recorded(tmp_path, [tmp_path / "two"], [tmp_path / "two", "more"])
    for depth, rises in (1, ["+300"]), (2, ["+200", "+100"]):
        text = heapsake("compare", *traces, "--depth", depth).stdout
        assert [row.split()[0] for row in rows(text) if "make at two.c:2" in row] == rises


def test_json_has_only_the_figures_of_a_results_file(rebuilt):
    side = json.loads(heapsake("compare", *rebuilt, "--json").stdout)["baseline"]
    assert list(side) == """
        allocations allocated_bytes frees peak_bytes unfreed_blocks unfreed_bytes inherited_bytes
        unknown_frees missed_frees mapped_bytes peak_mapped_bytes peak_allocator_mapped_bytes
        file_mapped_bytes peak_file_mapped_bytes unjoined_threads unjoined_stack_bytes
        peak_rss_bytes end_rss_bytes tracer_bytes stack_table_bytes wall_us cpu_us phases
        owners""".split()
    assert not {"phase", "sampled_peak"} & side["phases"]["load"].keys()


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_openmp_regions_stay_apart_and_clones_match(tmp_path, debug):
    before, after = (program("results/regions.c", "-O2", "-fopenmp", debug, flag, compiler="gcc")
                     for flag in ("-fno-ipa-cp", "-DLATER"))
    assert [b"make.constprop" in path.read_bytes() for path in (before, after)] == [False, True]
    traces = recorded(tmp_path, [before], [after])
    sites = json.loads(heapsake("compare", *traces, "--json").stdout)["sites"]
    assert sorted((site["frames"][0]["function"], site["baseline"]["allocated_bytes"],
                   site["candidate"]["allocated_bytes"]) for site in sites) == [
        ("main._omp_fn.0", 1000, 1500), ("main._omp_fn.1", 2000, 1500)]


def test_stripped_programs_match_whatever_their_names(tmp_path):
    traces = recorded(tmp_path, *([program("results/rebuilt.c", "-s", output=name)]
                                  for name in ("app.sock-1", "renamed")))
    assert json.loads(heapsake("compare", *traces, "--json").stdout)["sites"] == []


@pytest.mark.parametrize("limit, status", [
    ("phases.load.retained_bytes=50", 0), ("phases.load.retained_bytes=49.9", 1),
    ("owners.documents.peak_bytes=50", 0), ("owners.documents.peak_bytes=49.9", 1),
    ("peak_bytes=46", 0), ("peak_bytes=45", 1), ("totals.peak_bytes=39", 0),
    ("phases.setup.peak_bytes=0", 0), ("phases.absent.peak_bytes=99", 3),
])
def test_limits(rebuilt, limit, status):
    result = heapsake("compare", *rebuilt, "--json", "--max-increase", limit, status=status)
    document = json.loads(result.stdout)
    assert (len(document["failures"]), len(document["missing_evidence"])) == (
        status == 1, status == 3)


def test_a_phase_that_is_gone_gives_no_verdict(tmp_path):
    traces = recorded(tmp_path, steps("begin:load", "new:9", "end"), steps("new:9"))
    text = heapsake("compare", *traces, "--max-increase", "peak_bytes=5", status=3).stdout
    assert text.startswith("No verdict: peak_bytes of load is missing from the candidate.")


@pytest.mark.parametrize("script, status, reason", [
    ('exec "$0" begin:a exit:4', 4, "exit status 4"),
    ('"$0" begin:a exit:4; true', 0, "steps ended with status 4"),
    ("kill -KILL $$", 137, "the trace is incomplete"),
])
def test_a_run_that_stopped_early_is_no_improvement(tmp_path, script, status, reason):
    traces = recorded(tmp_path, steps("new:900000"), ["sh", "-c", script, *steps()], status=status)
    for pair in traces, traces[::-1]:
        text = heapsake("compare", *pair, "--max-increase", "totals.peak_bytes=0", status=3).stdout
        text = unwrapped(text)
        assert text.startswith(f"No verdict: in {traces[1]}, ") and reason in text


def test_a_change_of_the_chosen_process_gives_no_verdict(tmp_path):
    other = program("results/steps.c", output="other")
    commands = [["sh", "-c", f'"$0" new:{size}; "$1" new:900000; true', *steps(), other]
                for size in (77, 900001)]
    traces, limit = recorded(tmp_path, *commands), ["--max-increase", "peak_bytes=5"]
    assert "some are of other and some of steps" in heapsake("compare", *traces, *limit,
                                                             status=3).stdout
    heapsake("compare", *traces, *limit, "--process", "steps", status=1)
    heapsake("compare", *traces, *limit, "--process", "other")


def test_hostile_names_stay_text(tmp_path):
    name = "\033[2J\n%s%n"
    traces = recorded(tmp_path, *(steps(f"begin:{name}", f"owner:{name}", f"new:{size}", "end")
                                  for size in (1, 2)))
    text = heapsake("compare", *traces).stdout
    assert text.replace("\n", "").isprintable()
    assert {row.split()[0] for row in rows(text) if "%s%n" in row} == {"phase", "owner"}
    candidate = json.loads(heapsake("compare", *traces, "--json").stdout)["candidate"]
    assert candidate["phases"][name]["peak_bytes"] == candidate["owners"][name]["peak_bytes"] == 2


def test_wrong_usage(rebuilt, tmp_path):
    file = tmp_path / "results.jsonl"
    file.write_text(results({}))
    for arguments, complaint in [
        ([rebuilt[0]], "takes two files"),
        ([rebuilt[0], file], "results.jsonl is not a"),
        ([*rebuilt, "--process", "renamed"], 'before has no process "renamed"'),
        ([*rebuilt, "--ignore", "allocator"], "--ignore is for results files"),
        ([file, file, "--process", "a"], "--process is for traces"),
    ]:
        assert complaint in heapsake("compare", *arguments, status=2).stderr

"""bench/snapshot: equal outputs, the published retained bytes, and the layout of the results."""
import pytest

from results_files import read_lines
from support import BUILD, SOURCE, heapsake, run

pytestmark = pytest.mark.quick

FIXTURES = [("text", 10, 256), ("text", 1000, 256), ("text", 10000, 256), ("replay", 10, 4096),
            ("replay", 1000, 4096), ("replay", 10000, 4096), ("replay", 1000, 65536),
            ("mixed", 1000, 4096)]
PUBLISHED = {"replay × 1000 × 65536": (65_568_000, 0),
             "mixed × 1000 × 4096": (8_224_256, 4_096_062),
             "text × 1000 × 256": (256_000, 256_000)}
PHASES = ["capture", "summary", "first_page", "all_pages", "replacement",
          "history_eviction_collection", "idle_retention", "context_clear"]
HEAP_FIGURES = ["start_bytes", "peak_bytes", "end_bytes", "allocations", "allocated_bytes", "frees",
                "retained_bytes", "unfreed_bytes"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("snapshot-suite")


@pytest.fixture(scope="module")
def table(folder):
    return run(SOURCE / "bench" / "snapshot", "--no-build", "--warmup", 0, "--runs", 2,
               "--keep", folder, env={"HEAPSAKE_BUILD_DIR": BUILD}).stdout


@pytest.fixture
def cells(table):
    lines = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    return {name: rest for name, *rest in lines}


def test_every_fixture_has_equal_outputs(cells):
    assert {name: row[2] for name, row in cells.items()} == {
        "{} × {} × {}".format(*fixture): "equal" for fixture in FIXTURES}


@pytest.mark.parametrize("name", PUBLISHED)
def test_retained_bytes_are_the_published_ones(cells, name):
    for cell, published in zip(cells[name], PUBLISHED[name]):
        assert abs(int(cell.replace(",", "")) - published) <= published / 100


def test_the_docs_show_this_table(table):
    assert table in (SOURCE / "docs" / "examples.md").read_text()


@pytest.mark.usefixtures("table")
@pytest.mark.parametrize("variant", ["retaining", "fixed"])
def test_layout(folder, variant):
    metadata, *runs = read_lines(folder / f"{variant}.jsonl")
    assert metadata["parameters"] == ["fixture", "count", "payload_bytes"]
    assert [(line["fixture"], line["count"], line["payload_bytes"], line["iteration"])
            for line in runs] == [(*fixture, number) for fixture in FIXTURES for number in (1, 2)]
    assert len({line["output_sha256"] for line in runs}) >= len(FIXTURES) - 1
    for line in runs:
        assert len(bytes.fromhex(line["output_sha256"])) == 32
        assert line["discarded_payload_reachable"] is (
            variant == "retaining" and line["fixture"] != "text")
        assert line["capture_retained_binary_bytes"] == line["retained_binary_bytes"]
        assert line["cleared_binary_bytes"] == 0
        assert line["snapshot_term_bytes"] == line["phases"][0]["retained_bytes"] > 0
        assert [phase["phase"] for phase in line["phases"]] == PHASES
        for phase in line["phases"]:
            assert {type(phase[key]) for key in ["wall_us", *HEAP_FIGURES]} == {int}
            assert phase["reductions"] == phase["allocations"] + phase["frees"]
            assert phase["sampled_peak"]["rss_bytes"] > 0
    reductions = [[phase["reductions"] for phase in line["phases"]] for line in runs]
    assert reductions[::2] == reductions[1::2]


@pytest.mark.usefixtures("table")
def test_undoing_the_fix_breaks_a_limit(folder):
    retaining, fixed = folder / "retaining.jsonl", folder / "fixed.jsonl"
    limit = "--max-increase", "retained_binary_bytes=1"
    heapsake("compare", retaining, fixed, *limit)
    undone = heapsake("compare", fixed, retaining, *limit, status=1).stdout
    assert undone.count("FAIL: retained_binary_bytes") == sum(
        kind != "text" for kind, _, _ in FIXTURES)

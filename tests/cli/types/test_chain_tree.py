"""Which pointer a chain takes for a block's owner, the tree of chains, and lost cycles."""
import json
import re

import pytest

from heaps import Heap, ask, assert_has
from support import checkpoint, heapsake, only, program, record, report

pytestmark = pytest.mark.sanitized

ROWS_BYTES = 1024 * 64


@pytest.fixture(params=["-O0", "-O2"])
def record_case(request, trace):
    def record_it(case):
        record(trace, program("types/owners.cpp", request.param), case, options=["--scan"])
        return trace
    return record_it


def tree_of(text):
    """The rows of the tree with their strokes, but no figure before them or site after them."""
    assert max(map(len, text.splitlines())) <= 120
    heading, *rows = re.search(r"^  leads to.*?(?=\n\n|\Z)", text, re.M | re.S)[0].splitlines()
    end = heading.index("allocated")
    return [row[12:end].rstrip() if row[end - 2:end] == "  " else row[12:] for row in rows]


def why(*arguments):
    return heapsake("why", *arguments).stdout


@pytest.mark.parametrize("case", ["iterator_on_stack", "pointer_to_start", "pointer_in_register",
                                  "stale_in_buffer", "stale_in_short_string"])
def test_a_nearer_pointer_does_not_hide_the_owner(record_case, case):
    trace = record_case(case)
    question = [trace, "--type", "Row", "--checkpoint", "now"]
    chain = only(ask("why", *question)["chains"])
    assert_has(chain["root"], kind="global", name="catalog")
    assert [step["member"] for step in chain["steps"]] == ["tables", "second", "rows"]
    assert [row for row in tree_of(why(*question)) if "also held" not in row] == [
        "global catalog in owners, a Catalog",
        "└ .tables  std::map<int, std::unique_ptr<Table>>, 1 entry",
        "  └ [·].second  Table",
        "    └ .rows  std::vector<Row>"]

    # The other pointer was seen, as it keeps the global from dominating the rows.
    now = checkpoint(only(report(trace, "--top", "0")["processes"]), "now")
    dominator, holder = (
        only(entry for entry in now[key] if not entry["depth"] and not entry["blocks"]
             and entry["holder"]["name"] == "catalog") for key in ("dominators", "holders"))
    assert dominator["dominated_bytes"] < ROWS_BYTES < holder["retained_bytes"]


def test_a_stale_word_in_a_string_does_not_own_a_lists_node(record_case):
    answer = ask("why", record_case("stale_into_list"), "--type", "Row", "--checkpoint", "now")
    assert only(answer["chains"])["root"]["name"].startswith("lists")


def test_a_locals_numbers_yield_to_a_global_that_points_inside(record_case):
    chain = only(ask("why", record_case("stale_in_local_numbers"), "--site",
                     "stale_in_local_numbers", "--checkpoint", "now")["chains"])
    assert chain["root"]["name"] == "middle_row"
    assert [other.get("variable") for other in chain["other_roots"]] == ["saved"]


def test_a_thread_that_was_lent_a_member_is_not_the_owner(record_case):
    question = [record_case("lent_to_threads"), "--site", "lent_to_threads", "--checkpoint", "now"]
    chain = only(chain for chain in ask("why", *question)["chains"] if chain["bytes"] == 64)
    assert chain["root"]["tid"] == ask("why", *question)["pid"]
    text = why(*question)
    assert " B  lent_to_threads: an unnamed local" in text
    assert len(re.findall(r'also held by Logger::run: .*, in thread "owners" \(\d+\)', text)) == 2


def test_500_cycles_are_one_shape(record_case):
    trace = record_case("cycles")
    answer = ask("why", trace, "--leaks")
    cycle = only(answer["leaks"]["cycles"])
    assert_has(cycle, count=500, blocks=1000, behind_blocks=500, behind_bytes=500 * 64,
               bytes=answer["bytes"] - 500 * 64)
    assert sorted(cycle["types"]) == ["Connection", "Session"]
    assert {cycle["steps"][1]["member"], cycle["closing_edge"]["member"]} == {
        "session", "connection"}
    assert only(report(trace)["processes"])["leaks"]["cycles"][0]["count"] == 500

    texts = [why(trace, "--leaks"), heapsake("check", trace, "--no-leaks", status=1).stdout]
    for text in [*texts, heapsake("report", trace).stdout]:
        assert len(re.findall("lost in 500 cycles", text)) == 1
        assert "    Session ─.connection→ Connection ─.session→ Session\n" in text
    for text in texts:
        assert [re.sub(r", \d+ B each", "", row) for row in tree_of(text)] == [
            "nothing (lost)",
            "└ 500 × Session, in 500 cycles",
            "  └ .connection  500 × Connection",
            "    ├ .session  back to the first Session: a cycle",
            "    └ .buffer  500 × std::vector<char>"]


def test_cycles_through_lists_of_any_length_are_one_shape(record_case):
    trace = record_case("strong_parents")
    cycle = only(ask("why", trace, "--leaks")["leaks"]["cycles"])
    # Nine folders, and the six nodes of their lists.
    assert_has(cycle, count=3, blocks=15, types=["Folder"])
    assert "Folder ─.children[·]→ Folder ─.parent→ Folder" in why(trace, "--leaks")


def test_weak_pointers_and_a_containers_links_make_no_cycle(record_case):
    trace = record_case("weak_parents")
    answer = ask("why", trace, "--leaks")
    assert_has(answer["leaks"], blocks=3 + 9 + 6 + 9 * 3, cycles=[])
    assert "cycle" not in why(trace, "--leaks")


def test_a_prefix_is_printed_once(trace):
    heap = Heap()
    oak, elm = heap.new(48, site="make_oak"), heap.new(72, site="make_elm")
    heap.root("forest", oak)
    heap.link(oak, 8, elm)
    heap.link(oak, 24, heap.new(104, site="make_yew"))
    for offset, site in [(0, "make_yew"), (16, "make_fir")]:
        heap.link(elm, offset, heap.new(0, site=site))
    text = why(heap.record(trace), "--site", "obey")
    assert ask("why", trace, "--type", "elm")["retained_bytes"] == 72 + 104 + 1000
    assert "72 B in 1 block of elm, retaining 1.15 KiB." in why(trace, "--type", "elm")
    assert text.splitlines()[2].split() == ["leads", "to", "allocated", "by"]
    assert tree_of(text) == [
        'root "forest"',
        "└ struct oak, 48 B",
        "  ├ .b  struct elm, 72 B",
        "  │ ├ .c  struct fir",
        "  │ └ .a  struct yew",
        "  └ .d  struct yew"]


@pytest.fixture
def two_leaks(trace):
    """A cycle of an oak and an elm, and a fir."""
    heap = Heap()
    oak, elm = heap.new(48, site="make_oak"), heap.new(72, site="make_elm")
    heap.link(oak, 8, elm)
    heap.link(elm, 16, oak)
    heap.new(1000, site="make_fir")
    return heap.record(trace)


@pytest.mark.parametrize("suppressed, type_left, has_cycle", [
    ("make_fir", "struct oak", True), ("make_oak", "struct fir", False)])
def test_a_verdict_shows_nothing_that_is_suppressed(two_leaks, tmp_path, suppressed, type_left,
                                                    has_cycle):
    (tmp_path / "known").write_text(f"leak:{suppressed}\n")
    command = ["check", two_leaks, "--no-leaks", "--suppressions", tmp_path / "known"]
    text = heapsake(*command, status=1).stdout
    assert f"type: {type_left}\n" in text and "leads to" not in text
    assert ("struct oak ─.b→ struct elm ─.c→ struct oak" in text) == has_cycle
    rule = only(json.loads(heapsake(*command, "--json", status=1).stdout)["rules"])
    assert (only(rule["sites"])["type"], len(rule["cycles"]), rule["chains"]) == (
        type_left, has_cycle, [])


def test_a_verdict_hides_frames_in_its_cycles_and_its_tree(two_leaks):
    text = heapsake("check", two_leaks, "--no-leaks", "--hide", "^make_", status=1).stdout
    assert "lost in 1 cycle, allocated by obey" in text and "leads to" in text
    assert "make_" not in text


def test_a_loop_that_is_too_wide_takes_a_line_for_each_block(trace):
    heap = Heap()
    ring = [heap.new(0, site=f"make_{name}") for name in ["oak", "elm", "fir", "yew"] * 3]
    for block, following in zip(ring, ring[1:] + ring):
        heap.link(block, 0, following)
    lines = why(heap.record(trace), "--leaks").splitlines()
    assert lines[2:10] == [
        "    struct oak", *(f"      ─.a→ struct {name}" for name in "elm fir yew oak elm".split()),
        "      → 6 more blocks", "      ─.a→ struct oak"]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_globals_are_worded_as_in_the_source(compiler, trace):
    record(trace, program("types/wording.cpp", compiler=compiler))
    text = why(trace, "--site", "main", "--checkpoint", "now")
    assert re.match(r"At checkpoint now, [\d.]+ KiB in \d+ blocks match\.\n", text)
    assert [re.sub(r", [\d.]+ KiB in \d+ blocks", "", row) for row in tree_of(text)] == [
        "global app::history in wording, a std::deque<std::string>",
        "└ its storage",
        "global totals in wording",
        "└ .counts  array of long"]

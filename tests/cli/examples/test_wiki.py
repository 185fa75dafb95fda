"""examples/wiki, a Rust service: its faults are told in the words of its source."""
import re
from pathlib import Path

import pytest
from support import SOURCE, checkpoint, heapsake, only, record, report, rust_program

pytestmark = pytest.mark.sanitized

FOLDER = SOURCE / "examples" / "wiki"
# Of every ten requests, five are searches that the cache keeps, and one logs a user out.
REQUESTS = 2000
SEARCHES, SESSIONS = REQUESTS // 2, REQUESTS // 10


@pytest.fixture(scope="module", name="wiki", params=[0, 2], ids=["O0", "O2"])
def recorded_wiki(request, tmp_path_factory):
    trace = tmp_path_factory.mktemp("wiki") / "run.trace"
    program = rust_program(FOLDER / "main.rs", f"-Copt-level={request.param}")
    record(trace, program, REQUESTS, options=["--scan"])
    return trace


def place_of(file, code):
    lines = enumerate((FOLDER / file).read_text().splitlines(), 1)
    return f"{file}:{only(number for number, line in lines if code in line)}"


@pytest.mark.parametrize("figure", ["blocks", "bytes"])
def test_nearly_all_that_is_live_has_a_type(wiki, figure):
    process = only(report(wiki, "--top", "0")["processes"])
    for name in "warm", "busy", "exit":
        types = checkpoint(process, name)["types"]
        typed = sum(entry[figure] for entry in types if entry["type"])
        assert typed >= 0.9 * sum(entry[figure] for entry in types) > 0


def test_the_counts_of_types_are_those_of_the_requests(wiki):
    types = checkpoint(only(report(wiki, "--top", "0")["processes"]), "busy")["types"]
    blocks = {entry["type"]: entry["blocks"] for entry in types}
    assert blocks["Arc of wiki::http::Response"] == SEARCHES
    assert blocks["array of wiki::store::Hit"] == SEARCHES
    assert blocks["Rc of core::cell::RefCell<wiki::session::Session>"] == SESSIONS
    assert blocks["wiki::Search"] == 1


def test_the_report_names_the_programs_own_files(wiki):
    text = heapsake("report", wiki).stdout
    named = set(re.findall(r"(\w+\.rs):\d+", text))
    assert named >= {"main.rs", "store.rs", "session.rs"}
    assert named <= {path.name for path in FOLDER.iterdir()}
    assert max(map(len, text.splitlines())) <= 120
    assert "{impl#" not in text
    # The backup's spike is the peak, and the cache has the most beside it.
    backup, site, *_ = only(report(wiki, "--top", "0")["processes"])["sites"]
    assert backup["frames"][backup["user_frame"]]["function"].endswith("backup")
    frame = site["frames"][site["user_frame"]]
    assert f"{Path(frame['file']).name}:{frame['line']}" == place_of("store.rs", "excerpt: format!")


def test_why_leads_to_the_cache_with_a_step_for_each_container(wiki):
    site = place_of("store.rs", "excerpt: format!")
    lines = heapsake("why", wiki, "--site", site, "--checkpoint", "busy").stdout.splitlines()
    assert len(lines) <= 50 and max(map(len, lines)) <= 120
    assert only(line for line in lines if "wiki::main: server, a wiki::Server" in line)
    steps = [
        found.groups() for line in lines
        if (found := re.search(r"[└├] (\S+)  (.+?)(?:, [\d.]+ \w*B\b.*?)?  +\w+\.rs", line))
    ]
    assert steps == [
        (".routes", "Vec<(&str, Box<dyn wiki::http::Handler>)>"),
        ("[·].1", "wiki::Search"),
        (".cache", "HashMap<String, Arc<wiki::http::Response>>"),
        ("[·].value", f"{SEARCHES:,} × wiki::http::Response"),
        (".body", f"{SEARCHES:,} × array of wiki::store::Hit"),
        ("[·].excerpt", f"{8 * SEARCHES:,} × String"),
    ]


def test_a_tree_of_many_nodes_is_one_step(wiki):
    site = place_of("store.rs", "word.to_lowercase()")
    text = heapsake("why", wiki, "--site", site, "--checkpoint", "busy").stdout
    # The articles have 300 numbers, 6 topics and 5 other words.
    assert re.findall(r"[└├] (\S+)  \S*?(BTree\w+|[\d,]+ × String)", text) == [
        (".titles_by_word", "BTreeMap"), ("[·].key", "311 × String")]


def test_the_sessions_are_lost_in_cycles(wiki):
    cycle = only(only(report(wiki)["processes"])["leaks"]["cycles"])
    assert cycle["count"] == SESSIONS
    assert sorted(cycle["types"]) == [f"core::cell::RefCell<wiki::session::{name}>"
                                      for name in ("Connection", "Session")]
    text = heapsake("why", wiki, "--leaks").stdout
    assert f"lost in {SESSIONS} cycles" in text
    assert re.search(r"Session>\s+─\.connection→ \S+Connection>\s+─\.session→ \S+Session>", text)

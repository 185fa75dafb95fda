"""examples/search, a C++ service: its mistakes are told in the words of its source."""
import json
import re

import pytest
from support import SOURCE, checkpoint, heapsake, only, program, record, report

FOLDER = SOURCE / "examples" / "search"
CLIENTS = 100
UPLOADS = CLIENTS // 20
BUILDS = [f"{compiler} {level}" for compiler in ("g++", "clang++") for level in ("-O0", "-O2")]


@pytest.fixture(scope="module", name="search", params=BUILDS)
def recorded_search(request, tmp_path_factory):
    trace = tmp_path_factory.mktemp("search") / "run.trace"
    compiler, level = request.param.split()
    service = program(FOLDER / "main.cpp", FOLDER / "handlers.cpp", FOLDER / "index.cpp", level,
                      compiler=compiler)
    record(trace, service, CLIENTS)
    return trace


def distinct_searches():
    """Draws the words that main.cpp does: 300 documents of 120, and then 4 for each client."""
    state, words = 1, []
    for _ in range(300 * 120 + 4 * CLIENTS):
        state = (state * 1664525 + 1013904223) % 2**32
        words.append((state >> 8) % 400)
    return len({(i // 4, i % 2, word) for i, word in enumerate(words[-4 * CLIENTS:])})


def tree_of(trace, *question):
    """The member and the type of each step, once it is seen that the text fits a screen."""
    lines = heapsake("why", trace, *question).stdout.splitlines()
    assert len(lines) <= 50 and max(map(len, lines)) <= 120
    step = r"[└├] (?:([.\[]\S*)  )?(.+?)(?:, [\d.]+ \w*B\b.*?)?  +[\w: ]+\.(?:h|cpp):\d+$"
    return [found.groups() for line in lines if (found := re.search(step, line))]


def test_nearly_all_that_is_live_has_a_type(search):
    process = only(report(search, "--top", "0")["processes"])
    for name in "warm", "busy":
        types = checkpoint(process, name)["types"]
        for figure in "blocks", "bytes":
            typed = sum(entry[figure] for entry in types if entry["type"])
            assert typed >= 0.9 * sum(entry[figure] for entry in types) > 0


def test_the_counts_of_types_are_those_of_the_requests(search):
    types = checkpoint(only(report(search, "--top", "0")["processes"]), "busy")["types"]
    blocks = {entry["type"]: entry["blocks"] for entry in types}
    assert blocks["std::shared_ptr control block of SearchResult"] == distinct_searches()
    assert blocks["array of Hit"] == distinct_searches()
    assert blocks["std::shared_ptr control block of Session"] == CLIENTS
    assert blocks["closure in UploadHandler::handle"] == UPLOADS
    assert blocks["Document"] == 300
    assert blocks["Server"] == blocks["SearchHandler"] == blocks["LoginHandler"] == 1


def test_why_leads_to_the_cache_with_a_step_for_each_container(search):
    count = distinct_searches()
    *steps, snippets = tree_of(search, "--site", "Index::find", "--checkpoint", "busy")
    assert [member for member, _ in steps] == [
        None, ".routes_", "[·].second", ".cache_", "[·].second", ".hits"]
    server, routes, handler, cache, results, hits = (name for _, name in steps)
    assert (server, handler) == ("Server", "SearchHandler")
    assert routes == "std::map<std::string, std::unique_ptr<Handler>>, 3 entries"
    assert re.fullmatch(rf"std::unordered_map<std::string, std::shared_ptr<.*>>, {count} entries",
                        cache)
    assert (results, hits) == (f"{count} × SearchResult", f"{count} × std::vector<Hit>")
    assert snippets[0] == "[·].snippet" and snippets[1].endswith(" × std::string")


def test_all_that_the_cache_holds_fits_a_screen(search):
    steps = tree_of(search, "--site", "SearchHandler::handle", "--checkpoint", "busy")
    assert [member for member, _ in steps if member and member[0] == "."] == [
        ".routes_", ".cache_", ".hits"]


def test_main_owns_the_server_though_the_logs_thread_points_into_it(search):
    text = heapsake("why", search, "--type", "SearchResult").stdout
    assert re.search(r"^ +[\d.]+ KiB  main: ", text, re.MULTILINE)


def test_why_leads_to_the_requests_that_closures_keep(search):
    lines = enumerate((FOLDER / "main.cpp").read_text().splitlines(), 1)
    line = only(number for number, text in lines if "Request upload{" in text)
    steps = tree_of(search, "--site", f"main.cpp:{line}", "--type", "char", "--checkpoint", "busy")
    assert [member for member, _ in steps] == [
        None, ".bus_.subscribers_", "[·].second", "[·]", ".request.body"]
    assert [name for _, name in steps[-2:]] == [
        f"{UPLOADS} × closure in UploadHandler::handle", f"{UPLOADS} × std::vector<char>"]


def test_the_connections_are_lost_in_cycles(search):
    cycle = only(only(report(search)["processes"])["leaks"]["cycles"])
    assert (cycle["count"], cycle["types"]) == (CLIENTS, ["Connection", "Session"])
    assert cycle["closing_edge"]["member"] == "connection"
    assert ("Connection ─.session→ Session ─.connection→ Connection"
            in heapsake("why", search, "--leaks").stdout)

    answer = json.loads(heapsake("why", search, "--leaks", "--json", "--top", "0").stdout)
    lost = {(step["member"], step["type"]) for chain in only(answer["processes"])["chains"]
            for step in chain["steps"]}
    assert lost == {(None, "std::shared_ptr control block of Connection"),
                    ("session", "std::shared_ptr control block of Session"),
                    *((name, "array of char") for name in ("peer", "read_buffer", "user", "token"))}


def test_with_no_debug_info_the_vtables_still_name_the_cycle(trace):
    service = program(FOLDER / "main.cpp", FOLDER / "handlers.cpp", FOLDER / "index.cpp", "-O0",
                      "-g0", compiler="g++")
    record(trace, service, CLIENTS)
    cycle = only(only(report(trace)["processes"])["leaks"]["cycles"])
    assert (cycle["count"], cycle["types"]) == (
        CLIENTS, [f"std::shared_ptr control block of {name}" for name in ("Connection", "Session")])
    assert re.search(r"─\+\d+→", heapsake("why", trace, "--leaks").stdout)


def test_a_base_class_finds_the_blocks_of_its_subclasses(search):
    answer = json.loads(heapsake("why", search, "--type", "Handler", "--json", "--top", "0").stdout)
    ends = {chain["steps"][-1]["type"] for chain in only(answer["processes"])["chains"]}
    assert ends == {"LoginHandler", "SearchHandler", "UploadHandler"}


def test_a_difference_says_how_much_it_leaves_out(search):
    by_type = re.compile(r"^New, by type\n(.*?)\n\n", re.M | re.S)
    cut, whole = (by_type.search(heapsake("diff", search, "--top", top).stdout)[1] for top in "10")
    blocks = [int(count.replace(",", "")) for count in re.findall(r"([\d,]+) block", whole)]
    assert cut.endswith(f" in {sum(blocks[1:]):,} blocks more; --top 0 shows all")

"""One run of explain names every fault of the example services, and the snapshot's retention."""
import pytest
from explaining import explained, follow, line_of, of_kind, screen_of
from support import BUILD, SOURCE, only, program, rust_program, unwrapped

SEARCH, WIKI, SNAPSHOT = (SOURCE / "examples" / name for name in ("search", "wiki", "snapshot"))
MIB = 1 << 20


def member_of(document, ending):
    return only(finding for finding in of_kind(document, "growth")
                if finding["member"].endswith(ending))


def assert_all_is_shown(document, trace, *phrases):
    assert not of_kind(document, "leak", "fragmentation", "mappings", "threads")
    assert len(of_kind(document, "growth")) == 2
    text = unwrapped(screen_of(trace))
    for phrase in phrases:
        assert phrase in text
    for finding in of_kind(document, "growth", "cycle", "spike"):
        place = f"{line_of(finding)['file'].rsplit('/')[-1]}:{line_of(finding)['line']}"
        assert place in text and finding["command"] in text and place in follow(finding)


@pytest.mark.parametrize("compiler, level", [("g++", "-O2"), ("clang++", "-O1")])
@pytest.mark.parametrize("flags", [[], ["-include", SOURCE / "tests/programs/explain/no_api.h"]],
                         ids=["with checkpoints", "unmodified"])
def test_the_four_faults_of_the_cxx_service(trace, compiler, level, flags):
    service = program(SEARCH / "main.cpp", SEARCH / "handlers.cpp", SEARCH / "index.cpp", level,
                      *flags, compiler=compiler)
    document = explained(trace, service)
    cache, callbacks = member_of(document,
                                 "SearchHandler::cache_"), member_of(document, "bus_.subscribers_")
    assert cache["bytes"] == pytest.approx(8.2 * MIB,
                                           rel=0.1) and "unordered_map" in cache["container"]
    assert callbacks["bytes"] == pytest.approx(25 * 65536, rel=0.1)
    assert only(of_kind(document, "cycle"))["cycles"] == 500
    assert line_of(only(of_kind(document, "spike")))["short_name"].startswith("Index::concordance")
    assert_all_is_shown(document, trace, "Connection ─.session→ Session ─.connection→ Connection",
                        "─.cache_[·].second→ SearchResult",
                        "closure in UploadHandler::handle ─.request.body→ array of char")


@pytest.mark.parametrize("level", [0, 2])
def test_those_of_its_rust_twin(trace, level):
    document = explained(trace, rust_program(WIKI / "main.rs", f"-Copt-level={level}"))
    assert "HashMap" in member_of(document, "Search::cache")["container"]
    assert member_of(document, "quota_hooks")["bytes"] == pytest.approx(25 * 65536, rel=0.1)
    assert only(of_kind(document, "cycle"))["cycles"] == 400
    assert line_of(only(of_kind(document, "spike")))["short_name"].endswith("Store::backup")
    assert_all_is_shown(document, trace, "─.connection→", "─.cache[·].value→ wiki::http::Response",
                        "closure from wiki::Server::upload ─.image→ array of u8")


def paths_of(document):
    return [" ".join(finding["path"]) for finding in of_kind(document, "holder", "growth")]


def test_the_snapshots_retention_needs_no_sentinel(trace):
    """Here the example keeps its checkpoints and its root, but marks no payload."""
    def paths(variant):
        sources = [*SNAPSHOT.glob("*.c"), *SNAPSHOT.glob("model/*.c")]
        built = program(*sources, "-I", SOURCE / "examples", "-I", BUILD, "-I/usr/include/json-c",
                        "-include", SOURCE / "tests/programs/explain/no_sentinels.h", "-ljson-c",
                        "-lcrypto")
        document = explained(trace, built, "--variant", variant)
        assert not of_kind(document, "leak", "cycle", "fragmentation")
        return paths_of(document)
    assert paths("retaining")[0].endswith(
        "struct snapshot ─.context→ struct render_context ─.inputs→ struct inputs "
        "─.items[·].payload→ struct payload ─.bytes→ array of char")
    assert not any("render_context" in path for path in paths("fixed"))

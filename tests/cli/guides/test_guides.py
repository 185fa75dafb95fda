"""Each page of docs/guides is followed by the test of its name, which also checks the claims that
the page's outputs cannot show."""
import re
import shutil
import signal

import pytest

import servers
from attaching import NEEDS_X86_64
from explaining import explained, follow, line_of, of_kind
from guides import BLOCK, SIZE, Reader, bytes_of
from stripped_redis import stripped_redis
from support import SOURCE

GUIDES = sorted((SOURCE / "docs" / "guides").glob("*.md"))
MIB = 1 << 20


def name_of_test(guide):
    return "test_" + guide.stem.replace("-", "_")


@pytest.fixture
def reader(request, open_folder):
    """A reader of the test's guide, at the top of what looks like a checkout."""
    for name in "examples", "include":
        (open_folder / name).symlink_to(SOURCE / name)
    (open_folder / "build").mkdir()
    guide, = (guide for guide in GUIDES if name_of_test(guide) == request.node.name)
    return Reader(guide, open_folder)


def test_memory_grows(reader):
    reader.run_until()
    assert not of_kind(explained(reader.folder / "fixed.trace"), "growth", "cycle", "leak")


def test_rss(reader):
    outputs = reader.run_until()
    before, _, after = (bytes_of(size) for size in re.findall(rf"sent, RSS ({SIZE})",
                                                              "".join(outputs)))
    predicted = bytes_of(re.search(rf"gives back about ({SIZE})", "".join(outputs))[1])
    assert before - after == pytest.approx(predicted, rel=0.1)


def test_gate_tests(reader):
    reader.run_until()


def test_compare_change(reader):
    reader.run_until()


def test_secret(reader):
    reader.run_until()


def test_python(reader):
    assert "To name the frames" not in "".join(reader.run_until())
    views, seen = of_kind(explained(reader.folder / "heapsake.trace"), "growth")
    lines = [(frame["function"], frame["line"]) for frame in views["frames"]
             if frame["file"].endswith("grow.py")]
    assert lines == [("featurize", 12), ("main", 18), ("<module>", 24)]
    assert line_of(views)["language"] == "python" and line_of(seen)["line"] == 20
    assert "└ [·]" in follow(views)


@NEEDS_X86_64
def test_server(reader):
    binary, debug_folder = stripped_redis()
    shutil.copy(binary, reader.folder)
    (reader.folder / "debug").symlink_to(debug_folder)

    def trace_some_work():
        with reader.start() as attach:
            reader.run_until("heapsake diff")
            attach.send_signal(signal.SIGINT)
            assert attach.wait() == 0

    with reader.start() as server, servers.connect(reader.folder / "redis.sock") as redis:
        assert servers.ask_redis(redis, "ping") == b"+PONG"
        trace_some_work()
        logged = int(servers.ask_redis(redis, "slowlog", "len")[1:])
        unnamed, _, named, _, _ = reader.run_until("heapsake attach")
        trace_some_work()
        capped, _ = reader.run_until()
        assert server.wait() == 0

    assert "server.slowlog" not in unnamed
    # Of each SET, the log has a node, an entry, its arguments with three objects, and two strings.
    blocks = int(re.search(r"([\d,]+) blocks  server.slowlog.head", named)[1].replace(",", ""))
    assert logged > 50000 and 8 * 50000 <= blocks <= 8 * logged
    assert bytes_of(re.search(rf"went from {SIZE} to ({SIZE})", capped)[1]) < MIB


@pytest.mark.quick
@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_has_its_test(guide):
    assert "reader" in globals()[name_of_test(guide)].__code__.co_varnames


@pytest.mark.quick
@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_the_code_in_a_guide_is_in_a_file_that_it_links_to(guide):
    def unindented(code):
        return re.sub(r"(?m)^\+? *", "", code)

    text = guide.read_text()
    linked = [guide.parent / path for path in re.findall(r"\]\((\.\./\.\./examples/.*?)\)", text)]
    sources = [unindented(path.read_text()) for each in linked
               for path in (each.iterdir() if each.is_dir() else [each])]
    for language, code in BLOCK.findall(text):
        assert language == "console" or any(unindented(code) in source for source in sources), code


@pytest.mark.quick
def test_the_finding_in_the_readme_is_that_of_a_guide():
    finding, = (code for language, code in BLOCK.findall((SOURCE / "README.md").read_text())
                if not language)
    assert finding in (SOURCE / "docs" / "guides" / "memory-grows.md").read_text()

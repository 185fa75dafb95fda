"""How the commands show a Python program."""
import re

import pytest

from explaining import explained, of_kind, screen_of
from pythons import SYSTEM_PYTHON, python
from support import SOURCE, heapsake, only, record, report, unwrapped

GROW = SOURCE / "examples" / "features" / "grow.py"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """A trace of the guide's script, with no checkpoint."""
    trace = tmp_path_factory.mktemp("plain") / "trace"
    record(trace, SYSTEM_PYTHON, GROW)
    return trace


def test_globals_of_one_name_in_two_modules_are_two_holders(tmp_path):
    (tmp_path / "other.py").write_text("cache = [bytearray(3_000_000)]")
    (tmp_path / "script.py").write_text("import other\ncache = {1: bytearray(5_000_000)}")
    findings = explained(tmp_path / "trace", SYSTEM_PYTHON, "-BS", tmp_path / "script.py")
    assert [holder["bytes"] // 10**6 for holder in of_kind(findings, "holder")][:2] == [5, 3]
    assert re.search("(?s)cache in __main__, a dict.*cache in other, a list",
                     screen_of(tmp_path / "trace"))


@pytest.mark.parametrize("script, leaks", [("import lossy", 0), ("import lossy\nlossy.lose()", 1)])
def test_what_an_import_loses_is_only_a_note(script, leaks, tmp_path):
    packages = tmp_path / "site-packages"
    packages.mkdir()
    (packages / "lossy.py").write_text(
        "import ctypes\ndef lose():\n for _ in range(300): ctypes.CDLL(None).malloc(10000)\nlose()")
    (tmp_path / "script.py").write_text(script)
    document = explained(tmp_path / "trace", SYSTEM_PYTHON, "-BS", tmp_path / "script.py",
                         env={"PYTHONPATH": packages})
    assert len(of_kind(document, "leak")) == leaks
    assert "installed has lost 2.8" in screen_of(tmp_path / "trace")


@pytest.mark.parametrize("depth", ["4", "0"])
def test_text_has_no_interpreter_and_one_row_for_a_line(plain, depth):
    text = heapsake("report", plain, "--depth", depth, "--under", "featurize", "--top", "0").stdout
    sites = text.split("Call sites")[1].split("\n\n")[0]
    assert "featurize at grow.py:12" in sites and "PyEval" not in sites
    assert (sites.count("grow.py:12") == 1) == (depth == "4")
    assert ("ones at numeric.py" in sites) == (depth == "0")


def test_a_broken_limit_blames_a_line_once(plain):
    assert heapsake("check", "--max-peak", "1MiB", plain, status=1).stdout.count("grow.py:12") == 1


def test_a_flame_graph_has_lines_and_no_interpreter(plain):
    text = heapsake("export", "--format", "folded", plain).stdout
    stacks = [line for line in text.splitlines() if "featurize" in line]
    assert stacks and all("<module> (grow.py:24);main (grow.py:18);featurize (grow.py:1" in line
                          for line in stacks)


def test_a_suppression_matches_python_and_native_frames(tmp_path):
    source = ("import ctypes\ndef lose(): [ctypes.CDLL(None).malloc(77777) for _ in range(50)]\n"
              "lose()")
    record(tmp_path / "trace", SYSTEM_PYTHON, "-Sc", source, options=["--scan"])
    for pattern, status in ("^lose$", 0), ("ffi_call", 0), ("^other$", 1):
        (tmp_path / "known").write_text(f"leak:{pattern}\n")
        heapsake("check", "--no-leaks", "--suppressions", tmp_path / "known", tmp_path / "trace",
                 status=status)
    assert "lose" not in heapsake("policy", tmp_path / "trace").stdout.split("suppress")[1]


@pytest.mark.parametrize("version, setting, expected", [
    ("3.9", None, "malloc"), ("3.9", "pymalloc", "pymalloc"), ("3.9", "", ""), ("3.14t", None, "")])
def test_explain_sets_pythonmalloc_where_it_may(version, setting, expected, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONMALLOC", raising=False)
    finished = heapsake("explain", "--sample", "1MiB", "-o", tmp_path / "trace", "--",
                        python(version), "-Sc", "import os; print([os.environ['PYTHONMALLOC']])",
                        env={} if setting is None else {"PYTHONMALLOC": setting})
    assert finished.stdout.startswith(f"[{expected!r}]\n")


@pytest.mark.parametrize("rewrite", ["pack", "symbolize"])
def test_a_rewritten_trace_keeps_its_frames(rewrite, tmp_path):
    def python_frames(trace):
        return [frame for site in only(report(trace, "--top", "0")["processes"])["sites"]
                for frame in site["frames"] if "language" in frame]

    stored = SOURCE / "tests" / "traces" / "version-1-python.trace"
    heapsake(rewrite, stored, "-o", tmp_path / "rewritten")
    assert python_frames(tmp_path / "rewritten") == python_frames(stored) != []


@pytest.mark.parametrize("version", ["3.10", "3.13", "3.15"])
@pytest.mark.parametrize("ending", ["1 / 0", "try: 1 / 0\nexcept Exception as e: keep.append(e)"])
def test_a_traceback_hides_no_global(version, ending, tmp_path):
    trace = tmp_path / "trace"
    (tmp_path / "script.py").write_text(f"keep = [bytes(100000) for _ in range(400)]\n{ending}")
    record(trace, python(version), "-S", tmp_path / "script.py", options=["--checkpoint-auto"],
           env={"PYTHONMALLOC": "malloc"}, status=None)
    assert "global keep in __main__, a list" in unwrapped(screen_of(trace))
    assert re.search(r"From \S+ to script,", heapsake("diff", trace).stdout)


@pytest.mark.parametrize("version, setting, is_blind", [
    ("3.10", "", True), ("3.10", "malloc", False), ("3.13", "pymalloc", True),
    ("3.15", "malloc_debug", False), ("3.14t", "", True)])
def test_objects_in_arenas_are_warned_of(version, setting, is_blind, tmp_path):
    trace = tmp_path / "trace"
    record(trace, python(version), "-Sc", "import mmap; mmap.mmap(-1, 9999999)",
           env={"PYTHONMALLOC": setting})
    for command in ["report"], ["explain"], ["check", "--max-peak", "1GiB"]:
        assert ("own arenas" in unwrapped(heapsake(*command, trace).stdout)) == is_blind


def test_explain_says_that_a_python_is_unknown(tmp_path):
    record(tmp_path / "trace", python("3.9"), "-Sc", "pass")
    assert "Python 3.9 is not recognized" in screen_of(tmp_path / "trace")


def test_a_named_tuple_is_made_by_its_caller(tmp_path):
    (tmp_path / "rows.py").write_text(
        "import collections\nRow = collections.namedtuple('Row', 'a b c d')\n"
        "rows = [Row(1, 2, 3, 4) for _ in range(50000)]")
    record(tmp_path / "trace", SYSTEM_PYTHON, "-S", tmp_path / "rows.py",
           env={"PYTHONMALLOC": "malloc"})
    text = heapsake("report", tmp_path / "trace", "--top", "1").stdout
    assert "rows.py:3" in text and "<string>" not in text


def test_why_says_how_to_get_a_checkpoint_before_the_scripts_end(tmp_path):
    (tmp_path / "rows.py").write_text("rows = bytearray(5_000_000)")
    record(tmp_path / "trace", SYSTEM_PYTHON, "-S", tmp_path / "rows.py", options=["--scan"])
    text = heapsake("why", tmp_path / "trace", "--site", "rows.py:1").stdout
    assert "after the script's end" in text and "record with --checkpoint-auto" in text
    assert "script's end" not in heapsake("why", tmp_path / "trace", "--leaks").stdout

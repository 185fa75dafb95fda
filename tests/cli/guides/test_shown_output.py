"""What a page's commands may print in place of what it shows, and what they may not."""
import pytest

from guides import Prose, Reader

pytestmark = pytest.mark.quick

PROSE = Prose("It has about 8 MiB in 500 cycles.")
SHOWN = """Passed: 2 rules held.
…
  cache_  8.14 MiB in 1.43 s, 7.90 MiB a second  ███
  500 cycles and 0 B at main.cpp:53 (pid 77)
"""
OUTPUT = SHOWN.replace("…", "left\nout")


@pytest.mark.parametrize("old, new", [
    ("left\nout\n", ""), ("8.14", "about 7.10"), ("1.43 s", "980 ms"), ("7.90 MiB", "12 KiB"),
    ("77", "12345"), (" 0 B", " 8 B"), ("███", "█"), (" and ", "\n    and "),
    (":53", ":53 (inlined)")])
def test_what_may_differ(old, new):
    assert old in OUTPUT
    PROSE.check(SHOWN, OUTPUT.replace(old, new))


@pytest.mark.parametrize("old, new", [
    ("Passed", "Failed"), ("2 rules", "3 rules"), ("cache_", "index_"), ("8.14", "4.00"),
    ("8.14 MiB", "8.14 KiB"), ("500", "1,500"), (":53", ":54"), ("77)", "77) or"),
    ("Passed", "Warning\nPassed"), ("  500", "between\n  500"), ("77)\n", "77)\nmore\n")])
def test_what_may_not(old, new):
    with pytest.raises(AssertionError):
        PROSE.check(SHOWN, OUTPUT.replace(old, new))


@pytest.mark.parametrize("commands", ["$ false", "$ false\n$ echo $?\n3", "$ echo unshown >&2"])
def test_a_failure_or_a_warning_must_be_shown(commands, tmp_path):
    (tmp_path / "page.md").write_text(f"```console\n{commands}\n```\n")
    reader = Reader(tmp_path / "page.md", tmp_path)
    with pytest.raises(AssertionError):
        reader.run_until()

"""The pages of the manual lead to each other."""
import pytest

from links import broken_links
from support import SOURCE

pytestmark = pytest.mark.quick

PAGES = sorted((SOURCE / "docs").rglob("*.md"))


def test_every_link_and_anchor_resolves():
    assert broken_links([SOURCE / "README.md", SOURCE / "CONTRIBUTING.md", *PAGES]) == []


def test_the_readme_lists_every_page():
    readme = (SOURCE / "README.md").read_text()
    assert [page for page in PAGES if f"]({page.relative_to(SOURCE)})" not in readme] == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    (tmp_path / "other.md").write_text("# Use `--top`, twice?\n## Again\n## Again\n")
    (tmp_path / "page.md").write_text(
        "# Here\n[a](#here) [b](other.md#use---top-twice) [c](other.md#again-1) `[d](code)`\n"
        "[e](#gone) [two\nlines](other.md#here) ![g](gone.png)\n")
    assert broken_links([tmp_path / "page.md"]) == [
        "page.md: #gone", "page.md: other.md#here", "page.md: gone.png"]

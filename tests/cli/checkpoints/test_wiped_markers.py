"""The advice on where to put a marker for `--wiped` is given, is needed, and is enough."""
import pytest
from support import SOURCE, heapsake, program

pytestmark = pytest.mark.newest


def check_wiped(case, allocator, status):
    return heapsake("check", "--wiped", "marker@freed", "--allocator", allocator, "--",
                    program("scan/unwiped.c"), case, status=status)


def test_the_docs_give_the_advice():
    text = " ".join((SOURCE / "docs/api.md").read_text().split())
    assert "repeat the marker or put it at least 32 bytes in" in text


@pytest.mark.parametrize("case", ["at_the_start", "just_inside"])
def test_glibcs_links_hide_a_marker_in_the_first_32_bytes(case):
    finished = check_wiped(case, "system", 0)
    assert "no checkpoint" in finished.stdout + finished.stderr


@pytest.mark.parametrize("case", ["further_in", "repeated"])
def test_a_marker_that_follows_the_advice_is_found(case, allocator):
    assert "residue" in check_wiped(case, allocator, 1).stdout

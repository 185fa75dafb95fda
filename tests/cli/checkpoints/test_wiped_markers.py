"""The advice of docs/api.md on where to put a marker for `--wiped` is needed, and is enough."""
import re

import pytest
from gate import FAIL, PASS, check, warnings
from support import SOURCE, only, program

pytestmark = [pytest.mark.quick, pytest.mark.newest]

MARKER_BYTES, PAYLOAD_BYTES = 16, 2000  # as in unwiped.c


@pytest.fixture(scope="module")
def advised_offset():
    """How far into a payload the docs say that a marker must be."""
    text = " ".join((SOURCE / "docs/api.md").read_text().split())
    return int(only(re.findall(r"put it at least (\d+) bytes in", text)))


def check_wiped(status, allocator, case, **variables):
    return check(status, "--wiped", "marker@freed", "--allocator", allocator, "--",
                 program("scan/unwiped.c"), case, env=variables)


def residue(result):
    return only(result["rules"])["hits"]["residue"]


def test_a_marker_at_the_advised_offset_is_found(advised_offset, allocator):
    assert residue(check_wiped(FAIL, allocator, "once", OFFSET=advised_offset)) == 1


def test_glibcs_links_hide_a_marker_that_starts_any_earlier(advised_offset):
    for offset in 0, advised_offset // 2, advised_offset - 1:
        result = check_wiped(PASS, "system", "once", OFFSET=offset)
        assert residue(result) == 0 and "no checkpoint" in warnings(result)


def test_a_repeated_marker_is_found(advised_offset, allocator):
    found = residue(check_wiped(FAIL, allocator, "repeated"))
    assert (PAYLOAD_BYTES - advised_offset) // MARKER_BYTES <= found
    assert found <= PAYLOAD_BYTES // MARKER_BYTES

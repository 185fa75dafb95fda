"""What `explain` says of a heap that is filled, and then freed."""
import re

import pytest
from explaining import explained, of_kind
from support import only, program, record

pytestmark = pytest.mark.sanitized


def texts_of(trace, *kinds):
    return [finding["text"] for finding in of_kind(explained(trace), *kinds)]


def record_steps(trace, *steps, options=()):
    record(trace, program("explain/feed.c"), *steps, options=options)


@pytest.mark.parametrize("steps, ending", [
    ([], ", when the heap was fullest"), (["peak"], "; only brief peaks were higher")])
def test_a_holder_says_which_heap_it_is_a_share_of(trace, steps, ending):
    record_steps(trace, "keep", "idle", *steps, "idle")
    assert re.fullmatch(rf"What keep allocates is 100% of the heap's 1.00 MiB at \S+ \S+{ending}",
                        only(texts_of(trace, "holder")))

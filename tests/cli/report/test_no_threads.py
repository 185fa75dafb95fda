"""A process that may start no thread gives the same answers."""
import re

import pytest
from support import heapsake, program, record


@pytest.mark.parametrize("question", ["report --json --top 0", "report --html -",
                                      "report --json --size 0..1MiB"])
def test_the_answer_is_the_same(question, trace):
    def answer(**env):
        printed = heapsake(*question.split(), trace, env=env).stdout
        return re.sub(r'nonce(-|=")[0-9a-f]+', "nonce", printed)

    record(trace, program("strides.c"), options=["--scan"])
    expected = answer()
    assert "strides" in expected
    assert answer(LD_PRELOAD=program("no_threads.c", "-shared", "-fPIC")) == expected

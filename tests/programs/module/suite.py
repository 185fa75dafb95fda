"""A pytest suite. FAULT makes one test use more memory, or fail."""
import gc
import os
import unittest

import pytest

import heapsake

MB = 1_000_000
FAULT = os.environ.get("FAULT")
kept = []


def cycle(size):
    garbage = [bytes(size)]
    garbage.append(garbage)


@pytest.fixture
def heavy():
    data = bytes(8 * MB)
    cycle(4 * MB)
    yield data
    bytes(8 * MB)


def test_empty():
    pass


def test_fixture(heavy):
    gc.collect()
    bytes(MB)


def test_garbage():
    cycle(2 * MB)
    kept.append(bytes(MB))


@pytest.mark.parametrize("text", ["a/b", "x*=1"])
def test_text(text):
    with heapsake.phase("load"):
        bytes(3 * MB if (FAULT, text) == ("growth", "x*=1") else MB)
    assert FAULT != "failure"


def test_skips():
    pytest.skip()


@pytest.mark.skip
def test_never_starts():
    pass


@pytest.mark.xfail
def test_known_fault():
    size = len(bytes(MB))
    assert size == 0


class Old(unittest.TestCase):
    def test_runs(self):
        pass

    def test_skips(self):
        self.skipTest("no")

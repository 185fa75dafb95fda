"""Makes the body of each pytest test a case, whose phase is named by the test's node id.

In a process that is not traced, it adds no hook to a test.
"""
import gc
import os
import sys
from collections.abc import Callable, Generator
from typing import Any, cast

import pytest

from . import _shim, is_traced, label

Hook = Callable[..., Generator[None, Any, None]]

# pytest prints timings, so its output cannot be compared between runs. `heapsake bench` gets the
# hash of no output in its place.
_HASH_OF_NOTHING = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"


def pytest_configure(config: pytest.Config) -> None:
    if is_traced():
        label("output_sha256", _HASH_OF_NOTHING)
        # For `heapsake policy`. Whichever test comes first fills the interpreter's caches.
        label("min_headroom", "64KiB")
        config.pluginmanager.register(_Cases(), "heapsake-cases")


def _wrapper(hook: Hook) -> Hook:
    """The last wrapper is the nearest to the test, so what the others allocate does not count."""
    return cast(Hook, pytest.hookimpl(hookwrapper=True, trylast=True)(hook))


def _was_skipped(item: pytest.Item, outcome: Any) -> bool:
    # pytest keeps the exceptions of a unittest.TestCase in the item, and does not raise them.
    errors = [each.value for each in getattr(item, "_excinfo", None) or ()]
    if outcome.excinfo:
        errors.append(outcome.excinfo[1])
    skips = pytest.skip.Exception, getattr(sys.modules.get("unittest"), "SkipTest", ())
    return bool(errors) and isinstance(errors[0], skips)


class _Cases:
    def pytest_report_header(self) -> str:
        if os.environ.get("PYTHONMALLOC", "").startswith("malloc"):
            return "heapsake: each test is a phase"
        return "heapsake: each test is a phase; small objects count only with PYTHONMALLOC=malloc"

    @_wrapper
    def pytest_runtestloop(self) -> Generator[None, Any, None]:
        # Each test runs the collector twice, which is quick only if it passes over the modules.
        gc.collect()
        gc.freeze()
        yield
        gc.unfreeze()

    @_wrapper
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        name = _shim.encoded(item.nodeid.replace("\0", "\\x00"))
        # Older garbage that was freed during the test would hide as much of what the test adds.
        gc.collect()
        _shim.case_begin(name)
        outcome = yield
        gc.collect()
        if _was_skipped(item, outcome):
            _shim.case_skip()
        _shim.case_end()

"""Runs scripts of tests/browser on the viewer's page, served and from a file."""
import contextlib
import json
import os

import pytest

from node_cases import MODULES, assert_passed, case_names, find_browser, find_firefox, run_cases
from support import heapsake, report
from viewer import embedded, forwarding, serving


def describe(servers, key, path, options=(), **facts):
    page = path.parent / f"{key}.html"
    heapsake("report", path, "--html", page, *options)
    text = page.read_text()
    return {"served": servers.enter_context(serving(path, *options)), "file": page.as_uri(),
            "format": embedded(text, "run")["format"],
            "timeline": embedded(text, "views")["views"][0]["timeline"],
            "report": facts.get("report") or report(path, "--top", "0"), **facts}


def run_page_cases(scripts, traces, browser=None, forwarded=False):
    """The error of each case by its name, or None if it passed.

    `traces` has a dict for each name that the cases use. Its "path" is the trace, and any "options"
    go to `view` and `report --html`. A case finds the other keys in `viewer.trace`.
    """
    browser = browser or os.environ.get("HEAPSAKE_TEST_BROWSER", "chromium")
    executable = {"chromium": find_browser, "firefox": find_firefox}[browser](os.environ)
    assert (MODULES / "playwright-core").is_dir(), f"{MODULES} is not installed: run scripts/test"
    with contextlib.ExitStack() as servers:
        pages = {name: describe(servers, name, **trace) for name, trace in traces.items()}
        for page in pages.values() if forwarded else ():
            page["served"] = servers.enter_context(forwarding(page["served"]))
        given = next(iter(traces.values()))["path"].parent / "given.json"
        given.write_text(json.dumps(
            {"browser": browser, "executable": executable, "traces": pages}))
        return run_cases("page.js", case_names(*scripts), given, *scripts)


def page_tests(scripts, make_traces, **options):
    """A fixture that runs the scripts on `make_traces(folder)`, and a test for each of their cases.

    A test module keeps both, as `errors, test_page = page_tests(...)`.
    """
    @pytest.fixture(scope="module", name="errors")
    def run_browser(tmp_path_factory):
        return run_page_cases(scripts, make_traces(tmp_path_factory.mktemp("page")), **options)

    @pytest.mark.parametrize("case", case_names(*scripts))
    def test_page(errors, case):
        assert_passed(errors, case)

    return run_browser, test_page

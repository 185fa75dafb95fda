"""Runs scripts of tests/browser on the viewer's page, served and from a file."""
import contextlib
import json
import os

from node_cases import MODULES, case_names, find_browser, run_cases
from support import heapsake, report
from viewer import embedded, serving


def describe(servers, key, path, options=(), **facts):
    page = path.parent / f"{key}.html"
    heapsake("report", path, "--html", page, *options)
    text = page.read_text()
    return {"served": servers.enter_context(serving(path, *options)), "file": page.as_uri(),
            "format": embedded(text, "run")["format"],
            "timeline": embedded(text, "views")["views"][0]["timeline"],
            "report": report(path, "--top", "0"), **facts}


def run_page_cases(scripts, traces):
    """The error of each case by its name, or None if it passed.

    `traces` has a dict for each name that the cases use. Its "path" is the trace, and any "options"
    go to `view` and `report --html`. A case finds the other keys in `viewer.trace`.
    """
    chromium = find_browser(os.environ)
    assert (MODULES / "playwright-core").is_dir(), f"{MODULES} is not installed: run scripts/test"
    with contextlib.ExitStack() as servers:
        pages = {name: describe(servers, name, **trace) for name, trace in traces.items()}
        given = next(iter(traces.values()))["path"].parent / "given.json"
        given.write_text(json.dumps({"chromium": chromium, "traces": pages}))
        return run_cases("page.js", case_names(*scripts), given, *scripts)

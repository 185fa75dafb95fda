"""Runs the scripts of tests/browser, so that each of their cases is one of pytest's."""
import json
import os
import re
import shutil

import pytest

from support import BUILD, SOURCE, run

SCRIPTS = SOURCE / "tests" / "browser"
MODULES = BUILD / "node" / "node_modules"
SUFFIXES = {"test": [""], "served": [" (served)"], "file": [" (file)"],
            "both": [" (served)", " (file)"]}


def case_names(*scripts):
    """Read from the source, since collecting tests must not need node or a browser."""
    return [name + suffix for script in scripts
            for kind, name in re.findall(rf'^({"|".join(SUFFIXES)})\("(.+?)",',
                                         (SCRIPTS / script).read_text(), re.MULTILINE)
            for suffix in SUFFIXES[kind]]


def find_browser(environment):
    # The shell is Chromium without its own interface, which costs more than the cases do.
    names = [environment["CHROMIUM"]] if "CHROMIUM" in environment else [
        "chromium-headless-shell", "chromium", "google-chrome"]
    paths = [shutil.which(name, path=environment["PATH"]) for name in names]
    # Ubuntu's is a link to `snap`. A snap has a /tmp of its own, where the tests' pages are not.
    usable = [path for path in paths if path and os.path.basename(os.path.realpath(path)) != "snap"]
    assert usable, (f"there is no {' or '.join(names)}, other than a snap: on Debian run "
                    "scripts/test; elsewhere install Google Chrome, or name a browser in CHROMIUM")
    return usable[0]


def find_firefox(environment):
    names = [environment["FIREFOX"]] if "FIREFOX" in environment else ["firefox-esr", "firefox"]
    paths = [path for name in names if (path := shutil.which(name, path=environment["PATH"]))]
    assert paths, f"there is no {' or '.join(names)}: run scripts/test, or name one in FIREFOX"
    return paths[0]


def require_node():
    """An old one, such as Ubuntu 22.04's, would fail with a syntax error in some package."""
    needed = json.loads((SOURCE / "package.json").read_text())["engines"]["node"]
    found = run("node", "--version").stdout.strip()
    least, version = ([int(n) for n in re.findall(r"\d+", text)] for text in (needed, found))
    assert version >= least, f"these tests need Node.js {needed}, and `node` is {found}"


def run_cases(script, names, *arguments):
    """The error of each case by its name, or None if it passed."""
    require_node()
    output = run("node", SCRIPTS / script, *arguments, env={"NODE_PATH": MODULES}, timeout=600)
    errors = json.loads(output.stdout)
    assert names and sorted(errors) == sorted(names), "the script ran other cases than it lists"
    return errors


def assert_passed(errors, case):
    if errors[case] is not None:
        pytest.fail(errors[case], pytrace=False)

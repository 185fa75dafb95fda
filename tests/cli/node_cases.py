"""Runs the scripts of tests/browser, so that each of their cases is one of pytest's."""
import json
import re

from support import BUILD, SOURCE, run

SCRIPTS = SOURCE / "tests" / "browser"
MODULES = BUILD / "node" / "node_modules"
SUFFIXES = {"test": [""], "served": [" (served)"], "file": [" (file)"],
            "both": [" (served)", " (file)"]}


def case_names(pattern):
    """Read from the source, since collecting tests must not need node or a browser."""
    return [name + suffix for script in sorted(SCRIPTS.glob(pattern))
            for kind, name in re.findall(rf'^({"|".join(SUFFIXES)})\("(.+?)",',
                                         script.read_text(), re.MULTILINE)
            for suffix in SUFFIXES[kind]]


def run_cases(script, names, *arguments):
    """The error of each case by its name, or None if it passed."""
    output = run("node", SCRIPTS / script, *arguments, env={"NODE_PATH": MODULES}, timeout=600)
    errors = json.loads(output.stdout)
    assert names and sorted(errors) == sorted(names), "the script ran other cases than it lists"
    return errors

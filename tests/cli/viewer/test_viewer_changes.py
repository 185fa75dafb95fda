"""The page in a real browser: what changed between two checkpoints, or two traces."""
import json

import pytest

from node_cases import assert_passed, case_names
from page_cases import run_page_cases
from page_traces import common_traces
from support import heapsake, program, record
from viewer import embedded

SCRIPTS = ["page-changes.js"]
TICKS = 200


def revision(path, *flags, arguments=(), options=()):
    record(path, program("revised.c", *flags), *arguments, options=options)
    return path


def answer(*arguments):
    return json.loads(heapsake(*arguments, "--json", "--top", "0", status=None).stdout)


def against(path, base):
    return {"path": path, "options": ["--base", base], "compared": answer("compare", base, path)}


def own_traces(folder, common):
    old, new = revision(folder / "old"), revision(folder / "new", "-DREVISED")
    ticking = revision(folder / "ticking", arguments=[TICKS])
    sampled = revision(folder / "sampled", options=["--sample", "4096"])
    stripped = revision(folder / "stripped-old", "-s"), revision(
        folder / "stripped-new", "-s", "-DREVISED")
    record(folder / "twice", "sh", "-c", '"$0"; "$1"; true', program("revised.c"),
           program("revised.c", "-DREVISED", output="second"))
    snapshot = common["snapshot"]["path"]
    return {
        "old": {"path": old},
        "after-main": {"path": revision(folder / "main", options=["--checkpoint-after-main"])},
        "ticking": {"path": ticking},
        "capped": {"path": revision(folder / "capped", arguments=[1000],
                                    options=["--max-size", "1MiB"])},
        "twice": {"path": folder / "twice"},
        "marks": {"path": sampled, "diff": answer("diff", sampled, "--from", "loaded")},
        "rebuilt": against(new, old),
        "rebuilt-stripped": against(stripped[1], stripped[0]),
        "unrelated": against(snapshot, new),
        "after-sampled": against(new, sampled),
        "after-stackless": against(new, revision(folder / "bare", options=["--no-stacks"])),
        "after-killed": against(new, common["killed"]["path"]),
    }


@pytest.fixture(scope="module", name="folder")
def make_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("changes")


@pytest.fixture(scope="module", name="errors")
def run_browser(folder):
    common = common_traces(folder, "snapshot", "killed", "shapes")
    return run_page_cases(SCRIPTS, {**common, **own_traces(folder, common)})


@pytest.mark.parametrize("case", case_names(*SCRIPTS))
def test_page(errors, case):
    assert_passed(errors, case)


@pytest.mark.usefixtures("errors")
def test_a_checkpoint_adds_only_its_changes_to_the_page(folder):
    few, many = (embedded((folder / f"{name}.html").read_text(), "changes")["series"][0]
                 for name in ("old", "ticking"))
    assert len(many["moments"]) - len(few["moments"]) == TICKS
    assert len(many["changes"]["site"]) - len(few["changes"]["site"]) == TICKS

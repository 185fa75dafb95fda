"""The scripts install what they can, and never pass for lack of evidence."""
import importlib
import math
import os
import sys

import pytest

from node_cases import find_browser, require_node
from support import SOURCE, run

TAP = "ok 1 - first\nok 2 - second\n1..2\n"


def junit(*marks):
    cases = "".join(f"<testcase>{mark}</testcase>" for mark in marks)
    return f"<testsuites><testsuite>{cases}</testsuite></testsuites>"


@pytest.mark.parametrize("tap, xml, make_status, tally", [
    pytest.param(TAP, junit(""), 0, (3, 0), id="all pass"),
    pytest.param("ok 1 - a\nnot ok 2 - b\n1..2\n", junit(""), 2, (2, 1), id="Check fails"),
    pytest.param(TAP, junit("", "<failure/>", "<error/>"), 2, (3, 2), id="pytest fails"),
    pytest.param("ok 1 - a\n", junit(""), 0, (1, 1), id="Check dies midway"),
    pytest.param("1..0\n", junit(""), 0, (1, 1), id="Check runs nothing"),
    pytest.param(TAP, None, 0, (2, 1), id="pytest dies"),
    pytest.param(TAP, junit("")[:-5], 0, (2, 1), id="pytest's file is cut"),
    pytest.param(TAP, junit(), 0, (2, 1), id="pytest runs nothing"),
    pytest.param(TAP, junit("", "<skipped/>"), 0, (3, 1), id="skip in CI"),
    pytest.param(TAP, junit(""), 2, (3, 1), id="only make fails"),
    pytest.param(None, None, 2, (0, 2), id="the build fails"),
])
def test_tally(tmp_path, tap, xml, make_status, tally):
    for name, text in ("unit.tap", tap), ("cli.xml", xml):
        if text is not None:
            (tmp_path / name).write_text(text)
    passed, failed = tally
    result = run(sys.executable, SOURCE / "scripts" / "tally", tmp_path, make_status,
                 env={"CI": "true"}, status=1 if failed else 0)
    assert result.stdout == f"{passed} passed, {failed} failed\n"


def test_tally_adds_up_folders_and_counts_a_missing_one(tmp_path):
    (tmp_path / "unit.tap").write_text(TAP)
    (tmp_path / "cli.xml").write_text(junit(""))
    result = run(sys.executable, SOURCE / "scripts" / "tally", tmp_path, tmp_path,
                 tmp_path / "missing", 0, status=1)
    assert result.stdout == "6 passed, 2 failed\n"


# Like the real ones, these take an unknown name for a pattern, and install all or nothing.
FAKE_APT = {
    "sudo": 'exec "$@"',
    "dpkg-query": '[[ ${!#} == have-* ]] && echo installed',
    "apt-cache": """
        [[ -f updated ]] || exit 0
        [[ $LC_ALL == C ]] && label=Candidate || label=Candidat
        case $2 in
        new-* | broken) printf '%s:\\n  %s: 1.0\\n' "$2" $label ;;
        virtual) printf '%s:\\n  %s: (none)\\n' "$2" $label ;;
        prefix) printf 'prefix-bin:\\n  %s: 1.0\\n' $label ;;
        esac""",
    "apt-get": """
        [[ $2 == update ]] && touch updated && exit "$UPDATE_STATUS"
        while [[ $1 == -* || $1 == install ]]; do shift; done
        for name; do [[ $name == new-* ]] || exit 100; done
        echo "$*" >>installed""",
}


def write_tool(path, body):
    path.write_text(f"#!/usr/bin/env bash\n{body}\n")
    path.chmod(0o755)


def install(folder, names, update_status=0, status=0):
    """The names in each call of `apt-get install`, and those that were reported as lacking."""
    for tool, body in FAKE_APT.items():
        write_tool(folder / tool, body)
    (folder / "installed").touch()
    script = 'source "$0"; PACKAGES[some]=$1; install_packages some'
    said = run("bash", "-euo", "pipefail", "-c", script, SOURCE / "scripts" / "common.sh", names,
               env={"PATH": f"{folder}:{os.environ['PATH']}", "UPDATE_STATUS": update_status},
               cwd=folder, status=status).stderr
    return ((folder / "installed").read_text().splitlines(),
            said.partition("Going on without: ")[2].partition("\n")[0])


@pytest.mark.parametrize("names, calls, lacking", [
    ("new-a have-b new-c++", ["new-a new-c++"], ""),
    ("new-a unknown new-b", ["new-a new-b"], "unknown"),
    ("virtual new-a prefix", ["new-a"], "virtual prefix"),
    ("have-a unknown", [], "unknown"),
])
def test_a_name_that_the_system_lacks_does_not_stop_the_rest(tmp_path, names, calls, lacking):
    assert install(tmp_path, names) == (calls, lacking)


def test_apt_is_left_alone_when_nothing_is_missing(tmp_path):
    assert install(tmp_path, "have-a have-b") == ([], "")
    assert not (tmp_path / "updated").exists()


def test_a_failed_update_does_not_stop_the_install(tmp_path):
    assert install(tmp_path, "new-a", update_status=100) == (["new-a"], "")


def test_a_failed_install_stops_the_script(tmp_path):
    assert install(tmp_path, "new-a broken", status=100) == ([], "")


def test_a_snap_is_not_taken_for_the_browser(tmp_path):
    write_tool(tmp_path / "snap", "")
    (tmp_path / "chromium").symlink_to("snap")
    with pytest.raises(AssertionError, match="install Google Chrome"):
        find_browser({"PATH": tmp_path})
    write_tool(tmp_path / "google-chrome", "")
    assert find_browser({"PATH": tmp_path}) == str(tmp_path / "google-chrome")


def test_a_node_that_is_too_old_is_named(tmp_path, monkeypatch):
    write_tool(tmp_path / "node", "echo v12.22.9")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with pytest.raises(AssertionError, match="need Node.js >=.* is v12.22.9"):
        require_node()


@pytest.fixture
def harness(monkeypatch):
    monkeypatch.syspath_prepend(SOURCE / "bench")
    return importlib.import_module("harness.bench")


@pytest.mark.parametrize("ours, theirs, fraction", [
    (1.5, 3, 0.25), (1.1, 1.5, 0.2), (0.9, 2, 0), (1, 1, math.inf), (1.1, 0.9, math.inf)])
def test_overhead_is_a_fraction_of_added_time(harness, ours, theirs, fraction):
    assert harness.added_fraction(ours, theirs) == fraction


@pytest.mark.parametrize("figure, cell, misses", [
    (0.2, "0.20", []),
    (0.201, "**0.20**", ["the cost is 0.201, over 0.200"]),
    (math.inf, "**inf**", ["the cost is inf, over 0.200"]),
    (math.nan, "**nan**", ["the cost is nan, over 0.200"]),
])
def test_a_missed_target_is_marked_and_kept(harness, tmp_path, figure, cell, misses):
    bench = harness.Bench(tmp_path, 1, [])
    assert (bench.at_most(1 / 5, figure, "the cost"), bench.misses) == (cell, misses)


@pytest.mark.parametrize("path, included, allowed", [
    ("analyzer/model/a.c", '"trace/b.h"', True),
    ("analyzer/graph/part/a.c", '"model/b.h"', True),
    ("analyzer/query/a.c", '"replay/replay.h"', True),
    ("analyzer/query/a.c", '"replay/image.h"', False),
    ("analyzer/graph/a.c", '"replay/replay.h"', False),
    ("analyzer/model/a.c", '"heap/b.h"', False),
    ("shim/base/a.c", '"format/b.h"', True),
    ("shim/base/a.c", "<sys/mman.h>", True),
    ("tests/unit/a.c", '"cmd/b.h"', True),
    ("analyzer/model/a.c", '"output/b.h"', False),
    ("analyzer/model/a.c", "<output/b.h>", False),
    ("analyzer/trace/a.h", '"symbols/b.h"', False),
    ("analyzer/cmd/a.c", '"writer/b.h"', False),
    ("shim/unwind/a.c", '"../hooks/b.h"', False),
    ("include/format/a.h", '"base/b.h"', False),
    ("analyzer/new/a.c", "<stdio.h>", False),
])
def test_layers(tmp_path, path, included, allowed):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(f"#include {included}\n")
    result = run(sys.executable, SOURCE / "scripts" / "layers", path, cwd=tmp_path,
                 status=0 if allowed else 1)
    assert result.stdout.startswith(f"{path}:") != allowed


@pytest.mark.parametrize("uses, cycle", [
    ({"gate/a/x.c": "gate/b/y.h", "gate/b/y.h": "gate/c/z.h", "gate/x.c": "gate/a/x.h"}, None),
    ({"gate/a/x.c": "gate/b/y.h", "gate/b/y.c": "gate/a/x.h"}, "gate/b"),
    ({"gate/x.c": "gate/a/y.h", "gate/a/y.c": "gate/x.h"}, "gate/a"),
    ({"gate/a/p/x.c": "gate/b/q/y.h", "gate/b/r/y.c": "gate/a/s/x.h"}, "gate/b"),
    ({"gate/a/b/x.c": "gate/a/c/y.h", "gate/a/c/y.c": "gate/a/b/x.h"}, "gate/a/c"),
    ({"viewer/page/a/x.js": "b/y.js", "viewer/page/b/y.js": "a/x.js"}, "viewer/page/b"),
])
def test_a_cycle_of_folders_is_refused_at_any_depth(tmp_path, uses, cycle):
    for name, used in uses.items():
        path = tmp_path / "analyzer" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'import {{ y }} from "heapsake/{used}";\n' if path.suffix == ".js"
                        else f'#include "{used}"\n')
    result = run(sys.executable, SOURCE / "scripts" / "layers", path.relative_to(tmp_path),
                 cwd=tmp_path, status=1 if cycle else 0)
    assert f"analyzer/{cycle}" in result.stdout.split() if cycle else not result.stdout

"""What `make dist` packs is the whole project, and its configure says what to install."""
import re

import pytest

from installed import configure, make
from support import SOURCE, configured, run


def not_ignored(folder, scratch):
    run("git", "init", "--quiet", "--bare", scratch)
    return set(run("git", "--git-dir", scratch, "--work-tree", folder, "ls-files", "--others",
                   "--exclude-standard", cwd=folder).stdout.splitlines())


def test_it_has_the_projects_files_and_no_others(tmp_path):
    packed = tmp_path / "heapsake"
    make("distdir", f"distdir={packed}")
    ours, theirs = (not_ignored(folder, tmp_path / "git") for folder in (SOURCE, packed))
    assert "include/heapsake.h" in theirs and (packed / "configure").is_file()
    assert sorted(theirs - ours) == []
    # An unpacked tarball has no list to tell its sources from what was built in it.
    if (SOURCE / ".git").exists():
        tracked = set(run("git", "ls-files", cwd=SOURCE).stdout.splitlines())
        assert sorted(tracked - theirs) == [], "add these to a Makefile fragment"


def test_the_debian_package_has_the_version_and_the_libraries():
    first = (SOURCE / "debian" / "changelog").read_text().splitlines()[0]
    assert first.startswith(f"heapsake ({configured('PACKAGE_VERSION')}) ")
    text = (SOURCE / "configure.ac").read_text()
    named = set(re.findall(r"HEAPSAKE_(?:PACKAGE|MISSING)\(.*?\[([\w.+-]+)\]\)", text))
    optional = dict(re.findall(r"HEAPSAKE_OPTIONAL\(\[(.*?)\], \[.*?\], \[(.*?)\]", text))
    named.update(*map(str.split, optional.values()))
    rules = (SOURCE / "debian" / "rules").read_text()
    assert set(re.findall(r"--with-(\S+)", rules)) == set(optional)
    control = (SOURCE / "debian" / "control").read_text()
    assert len(named) >= 14 and named <= set(re.findall(r"^ (\S+),$", control, re.MULTILINE))


@pytest.mark.parametrize("hidden, options, package", [
    ("libzstd", [], "libzstd-dev"),
    ("-lmimalloc", ["--with-mimalloc"], "libmimalloc-dev")])
def test_configure_names_the_package_of_a_missing_library(tmp_path, hidden, options, package):
    result = configure(tmp_path, *options, hiding=[hidden], status=1)
    assert result.stderr.endswith(f"is missing: on Debian or Ubuntu, install {package}\n")

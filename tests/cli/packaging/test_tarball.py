"""What `make dist` packs is the whole project, and its configure says what to install."""
import re
import shlex
import shutil

import pytest

from installed import make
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
    named = set(re.findall(r"HEAPSAKE_(?:PACKAGE|MISSING)\(.*?\[([\w.+-]+)\]\)",
                           (SOURCE / "configure.ac").read_text()))
    control = (SOURCE / "debian" / "control").read_text()
    assert len(named) >= 12 and named <= set(re.findall(r"^ (\S+),$", control, re.MULTILINE))


@pytest.mark.parametrize("variable, tool, argument, package", [
    ("PKG_CONFIG", "pkg-config", "libzstd", "libzstd-dev"),
    ("CC", "cc", "-lmimalloc", "libmimalloc-dev")])
def test_configure_names_the_package_of_a_missing_library(tmp_path, variable, tool, argument,
                                                          package):
    wrapper = tmp_path / tool
    wrapper.write_text(f'#!/bin/sh\ncase "$*" in *{argument}*) exit 1 ;; esac\n'
                       f'exec {shlex.quote(shutil.which(tool))} "$@"\n')
    wrapper.chmod(0o700)
    # configure refuses a source folder that is itself configured, as a user's may be.
    source = tmp_path / "source"
    source.mkdir()
    for name in "build-aux", "include", "Makefile.in":
        (source / name).symlink_to(SOURCE / name)
    result = run(shutil.copy(SOURCE / "configure", source), cwd=tmp_path,
                 env={variable: wrapper}, status=1)
    assert result.stderr.endswith(f"is missing: on Debian or Ubuntu, install {package}\n")

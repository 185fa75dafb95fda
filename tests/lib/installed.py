"""Runs make on the build, and installs it once for the tests of what is installed."""
import functools
import re
import shutil
import tempfile
from pathlib import Path

from support import BUILD, SOURCE, run


def configure(folder, *arguments, hiding=(), **options):
    """Configures a new build in `folder`, as on a machine that lacks what is in `hiding`: the
    compiler and pkg-config fail on any argument that contains one of those."""
    tools = {"CC": folder / "cc", "PKG_CONFIG": folder / "pkg-config"}
    for path in tools.values():
        cases = "".join(f"*{word}*) exit 1 ;; " for word in hiding)
        path.write_text(f'#!/bin/sh\ncase "$*" in {cases}esac\nexec {path.name} "$@"\n')
        path.chmod(0o700)
    # configure refuses a source folder that is itself configured, as a user's may be.
    source = folder / "source"
    source.mkdir()
    for path in SOURCE.iterdir():
        if path.name not in ("config.status", "config.h", "configure", "Makefile"):
            (source / path.name).symlink_to(path)
    return run(shutil.copy2(SOURCE / "configure", source), *arguments, cwd=folder, env=tools,
               **options)


def make(*arguments, folder=BUILD, **options):
    # Those of the make that runs the tests would lend this one its options.
    return run("make", "--silent", "-C", folder, *arguments,
               env={"MAKEFLAGS": "", "MAKELEVEL": ""}, **options)


class Installation:
    """A tree that was installed in one place and then moved to another."""

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="heapsake-installed-")
        staged, self.root = (Path(self._folder.name).resolve() / name
                             for name in ("staged", "moved"))
        make("install", f"DESTDIR={staged}")
        staged.rename(self.root)
        self.files = sorted(path for path in self.root.rglob("*") if not path.is_dir())

    def find(self, ending):
        """The one file whose path ends so, since the build may have any prefix and libdir."""
        path, = (path for path in self.files if str(path).endswith(f"/{ending}"))
        return path


installation = functools.cache(Installation)


def words(text):
    return re.findall(r"[\w-]+", text)

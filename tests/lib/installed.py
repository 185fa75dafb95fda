"""Runs make on the build, and installs it once for the tests of what is installed."""
import functools
import re
import tempfile
from pathlib import Path

from support import BUILD, run


def make(*arguments):
    # Those of the make that runs the tests would lend this one its options.
    return run("make", "--silent", "-C", BUILD, *arguments, env={"MAKEFLAGS": "", "MAKELEVEL": ""})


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

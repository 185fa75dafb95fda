"""The interpreters that scripts/pythons installs, and the system's own."""
import pytest

from support import BUILD

SYSTEM_PYTHON = "/usr/bin/python3"  # stripped, and with numpy
WITH_GIL = ["3.10", "3.11", "3.12", "3.13", "3.14", "3.15"]
FREE_THREADED = ["3.13t", "3.14t"]
TOO_OLD = "3.9"


def python(version):
    """The program of one of those versions."""
    folder = BUILD / "pythons" / version
    if not (folder / "installed").exists():
        pytest.skip("scripts/pythons has not installed it")  # which fails in CI
    return folder / "bin" / "python3"

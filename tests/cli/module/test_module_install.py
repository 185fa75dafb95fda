"""The module's two ways to be installed, and the examples of its page."""
import configparser
import email
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from guides import commands_of
from installed import installation, make
from python_module import environment
from pythons import SYSTEM_PYTHON, python
from support import BUILD, SOURCE, configured, only, phase, run, traced


def metadata(folder):
    headers = email.message_from_string((folder / "METADATA").read_text())
    entry_points = configparser.ConfigParser()
    entry_points.read_string((folder / "entry_points.txt").read_text())
    return folder.name, headers["Name"], headers["Version"], dict(entry_points["pytest11"])


def test_the_wheel_has_what_make_installs_and_works_in_another_python(tmp_path):
    source = shutil.copytree(SOURCE / "python", tmp_path / "source")
    run("chmod", "-R", "u+w", source)
    run(SYSTEM_PYTHON, "-c", "import setuptools.build_meta as backend; backend.build_wheel('..')",
        cwd=source)
    version = configured("PACKAGE_VERSION")
    wheel = only(tmp_path.glob("*.whl"))
    assert wheel.name == f"heapsake-{version}-py3-none-any.whl", "update python/pyproject.toml"
    installed = installation().find("heapsake/py.typed").parent
    packed = zipfile.Path(wheel)
    assert ({path.name: path.read_bytes() for path in (packed / "heapsake").iterdir()}
            == {path.name: path.read_bytes() for path in installed.iterdir()})
    info = f"heapsake-{version}.dist-info"
    assert metadata(packed / info) == metadata(installed.with_name(info))

    run(python("3.10"), "-m", "venv", "--without-pip", tmp_path / "venv")
    in_venv = tmp_path / "venv" / "bin" / "python"
    run(SYSTEM_PYTHON, "-m", "pip", "--isolated", "--python", in_venv, "install", "--no-index",
        "--no-cache-dir", "--disable-pip-version-check", wheel)
    script = "import heapsake\nwith heapsake.phase('a'): bytes(5000)"
    process = only(traced(in_venv, "-Ic", script, options=["--no-stacks"])["processes"])
    assert phase(process, "a")["allocated_bytes"] >= 5000


@pytest.fixture(scope="module")
def folder_for(tmp_path_factory):
    """The folder that configure's own macro chooses."""
    folder = tmp_path_factory.mktemp("macro")
    (folder / "configure.ac").write_text(f"""AC_INIT([a], [1])
        m4_include([{SOURCE}/m4/python.m4])
        HEAPSAKE_PYTHON_FOLDER
        eval "echo $pythondir" """ + "\n")
    run("autoconf", cwd=folder)
    return lambda prefix, *arguments: run("./configure", "--quiet", f"--prefix={prefix}",
                                          *arguments, cwd=folder).stdout.strip()


@pytest.mark.parametrize("prefix", ["/usr", "/usr/local", Path.home() / ".local"], ids=str)
def test_it_goes_where_the_systems_python_looks(folder_for, prefix):
    searched = run(SYSTEM_PYTHON, "-c",
                   "import site; print(*site.getsitepackages(), site.getusersitepackages())")
    folder = folder_for(prefix, f"PYTHON={SYSTEM_PYTHON}")
    assert folder.startswith(f"{prefix}/lib") and folder in searched.stdout.split()


def test_with_no_python_or_another_prefix_it_still_has_a_folder(folder_for):
    assert folder_for("/usr", "PYTHON=/none") == "/usr/lib/python3/dist-packages"
    assert folder_for("/opt/a", f"PYTHON={SYSTEM_PYTHON}") == "/opt/a/lib/python3/dist-packages"
    assert folder_for("/usr", "pythondir=/b") == "/b"


def test_uninstall_leaves_nothing_to_import(tmp_path):
    root = shutil.copytree(installation().root, tmp_path / "root", symlinks=True)
    package = only(root.rglob("py.typed")).parent
    run(SYSTEM_PYTHON, "-E", "-m", "compileall", package)
    make("uninstall", f"DESTDIR={root}")
    assert list(package.parent.iterdir()) == []


def test_the_examples_of_the_page(tmp_path):
    """A block of Python starts with its file's name. The text shown is in the command's output."""
    page = (SOURCE / "docs" / "python-module.md").read_text()
    files = re.findall(r"(?ms)^```python\n# (\S+)\n(.*?)^```", page)
    steps = commands_of(page)
    assert len(files) == page.count("```python") and len(steps) >= 4
    for name, text in files:
        (tmp_path / name).write_text(text)
    (tmp_path / "python3").symlink_to(sys.executable)
    env = {**environment(), "PYTHONMALLOC": "", "PATH": f"{BUILD}:{tmp_path}:{os.environ['PATH']}"}

    def words(text):
        return " ".join(re.sub(r"\b\d[\d.,]*( [KM]?i?B)?", "", text).split())

    for command, shown in steps:
        command = command.replace(" -- ", " --no-stacks -- ")  # for speed: the page shows none
        said = run("sh", "-c", command, cwd=tmp_path, env=env, status=int("FAIL" in shown)).stdout
        for line in shown.replace("…", "").splitlines():
            assert words(line) in words(said), said

"""The recipes of the docs run as they are written, and catch the mistakes that they are for."""
import os
import re
import shutil
import sys

import pytest
import yaml
from gate import FAIL, NO_VERDICT, PASS, build, check, policy, service
from support import BUILD, SOURCE, run

PAGE = "\n".join((SOURCE / "docs" / name).read_text() for name in ("ci.md", "test-suites.md"))


def block_under(heading):
    return re.search(rf"(?ms)^#+ {heading}$.*?^```\w+\n(.*?)^```", PAGE)[1]


@pytest.fixture
def folder(tmp_path):
    """A copy of the recipes."""
    copy = shutil.copytree(SOURCE / "examples" / "recipes", tmp_path / "recipes",
                           copy_function=shutil.copyfile)
    copy.chmod(0o700)
    (copy / "python3").symlink_to(sys.executable)
    return copy


def shell(script, folder, status=PASS):
    """Runs a script as if heapsake were installed, and returns its output."""
    return run("bash", "-e", "-c", script, cwd=folder, status=status, env={
        "PATH": f"{BUILD}:{folder}:{os.environ['PATH']}", "CPATH": SOURCE / "include",
        "PYTHONPATH": SOURCE / "python", "PYTHONDONTWRITEBYTECODE": 1,
        "GITHUB_STEP_SUMMARY": folder / "summary.md"}).stdout


def spoil(path, old, new=""):
    text = path.read_text()
    assert text.count(old) == 1
    path.write_text(text.replace(old, new))


def test_the_first_steps(folder):
    (folder / "your-tests").symlink_to(build("leaks", build("vendor", "-c", output="vendor.o")))
    assert "Passed" in shell(block_under("Gating CI on memory"), folder)


def test_the_policy_that_is_shown():
    rules = policy(block_under("Policy files"))
    check(PASS, *rules, service())
    check(FAIL, *rules, service("keeping"))


@pytest.mark.parametrize("heading, source, line, shown", [
    ("Check", "check_suite.c", "free(copy);", "case: copies_a_name"),
    ("Python", "logins.py", 'del keys["ada"]', "FAIL: key absent at logged_out"),
], ids=["check", "python"])
def test_a_recipe(heading, source, line, shown, folder):
    assert "Passed" in shell(block_under(heading), folder)
    spoil(folder / source, line)
    assert shown in shell(block_under(heading), folder, FAIL)


def test_a_check_suite_whose_test_fails(folder):
    spoil(folder / "check_suite.c", 'copy, "a name"', 'copy, "another"')
    assert "exit status 1" in shell(block_under("Check"), folder, NO_VERDICT)


def test_the_first_steps_with_a_test_suite(folder):
    (folder / "your-tests").symlink_to(build("suite"))
    script = block_under("Without CMake").replace("./your-tests", "./your-tests a=1")
    assert "added_peak_bytes of case a" in shell(script, folder)


def test_the_python_script_runs_untraced(folder):
    assert shell("python3 logins.py", folder) == ""


def job_scripts():
    steps = yaml.safe_load(block_under("GitHub Actions"))["jobs"]["memory"]["steps"]
    return {step["name"]: step["run"] for step in steps if "run" in step}


def test_the_job_builds_and_checks(folder):
    script = "\n".join(job_scripts()[name] for name in ("Build", "Check memory"))
    shell(script, folder)
    assert "Passed" in (folder / "summary.md").read_text()
    spoil(folder / "check_suite.c", "free(copy);")
    shell(script, folder, FAIL)
    assert "copies_a_name" in (folder / "summary.md").read_text()
    assert sorted(path.name for path in folder.glob("memory.*")) == ["memory.trace", "memory.xml"]


def test_the_job_installs_with_functions_that_exist():
    source, *commands = job_scripts()["Install heapsake"].splitlines()
    names = " ".join(command.split()[0] for command in commands)
    assert shell(f"{source}\ntype -t {names}", SOURCE).split() == ["function"] * 4

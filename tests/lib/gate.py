"""Helpers for the tests of `check` and `policy`, and of the programs in tests/programs/gate."""
import functools
import json
import tempfile
from pathlib import Path

from support import heapsake, program, record

PASS, FAIL, UNUSABLE, NO_VERDICT = 0, 1, 2, 3
VERDICTS = {PASS: "pass", FAIL: "fail", NO_VERDICT: "no verdict"}


@functools.cache
def _folder():
    return tempfile.TemporaryDirectory(prefix="heapsake-gate-")


def new_path(name):
    return Path(tempfile.mkdtemp(dir=_folder().name)) / name


def build(name, *flags, **options):
    return program(f"gate/{name}.c", "-fno-builtin", *flags, **options)


def leaks_program(*flags):
    """leaks.c, with its library."""
    library = build("vendor", "-shared", "-fPIC", output="libvendor.so")
    return build("leaks", library, *flags)


@functools.cache
def trace_of(*command, scan=True):
    """A trace of a command, recorded once however it ends. Tests must not change it."""
    path = new_path("trace")
    record(path, *command, options=["--scan"] if scan else [], status=None)
    return path


def service(case="good"):
    return trace_of(build("service"), case)


def mishap(case, **options):
    return trace_of(build("mishaps"), case, **options)


def policy(rules):
    """The options that give `check` a policy, which is a dict or the file's text."""
    path = new_path("policy.json")
    path.write_text(rules if isinstance(rules, str) else json.dumps(rules))
    return "--policy", path


def check(status, *arguments, **options):
    """The parsed `check --json`, whose exit status and verdict must be `status`."""
    finished = heapsake("check", "--json", *arguments, status=None, **options)
    assert finished.returncode == status, finished.stdout + finished.stderr
    result = json.loads(finished.stdout)
    assert result["verdict"] == VERDICTS[status]
    return result


def refusal(*arguments, **options):
    """What `check` says of arguments that it must refuse."""
    finished = heapsake("check", *arguments, status=UNUSABLE, **options)
    assert finished.stdout == ""
    return finished.stderr


def why_no_verdict(*arguments, **options):
    """Every reason that a check gives for having no verdict, as one text."""
    result = check(NO_VERDICT, *arguments, **options)
    reasons = [rule["reason"] for rule in result["rules"] if rule["reason"]]
    return "\n".join(result["missing_evidence"] + reasons)


def broken(result):
    return [rule["rule"] for rule in result["rules"] if rule["verdict"] == "fail"]


def warnings(result):
    return "\n".join(result["warnings"])


def blamed(rule):
    """The innermost function and the bytes of each site that a broken rule shows."""
    return [(site["frames"][0]["function"], site["bytes"]) for site in rule["sites"]]

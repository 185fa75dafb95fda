"""`record` says why a program or a child is not traced, and `check` then gives no verdict."""
import os
import shutil
import sys

import pytest
from hazards import build
from support import heapsake, program, record, run

ROOMY = ["--max-peak", "1GiB"]
SPAWN = "import os, sys; os.waitpid(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)"
LAUNCHES = {"program": [], "child": ["sh", "-c", '"$@"; true', "sh"],
            "exec": ["sh", "-c", 'exec "$@"', "sh"],
            "spawn": [sys.executable, "-S", "-c", SPAWN]}


def privileged(folder):
    """A program for which the loader ignores LD_PRELOAD, as it does for a setuid one.

    That needs a file of another user or group. Where the test may make none, or the file system
    ignores the bit, a static program stands in: `record` knows both only by the missing shim.
    """
    path = shutil.copy(build("secure.c"), folder / "secure")
    groups = [group for group in os.getgroups() if group != os.getgid()]
    if os.getuid() == 0:
        os.chown(path, 65534, -1)
        os.chmod(path, 0o4755)
    elif groups:
        os.chown(path, -1, groups[0])
        os.chmod(path, 0o2755)
    return path if run(path).stdout == "1\n" else build("secure.c", "-static")


KINDS = {
    "static": (lambda _: [build("secure.c", "-static")], "static or setuid"),
    "setuid": (lambda folder: [privileged(folder)], "static or setuid"),
    "own malloc": (lambda _: [program("gate/own_malloc.c")], "malloc of its own"),
    "cleared": (lambda _: ["env", "-i", build("secure.c")], "environment was cleared"),
}


@pytest.mark.parametrize("launch", LAUNCHES)
@pytest.mark.parametrize("kind", KINDS)
def test_the_reason_is_given_and_there_is_no_verdict(kind, launch, trace, tmp_path):
    make, reason = KINDS[kind]
    command = [*LAUNCHES[launch], *make(tmp_path)]
    finished = record(trace, *command)
    assert finished.stdout == run(*command).stdout
    assert reason in finished.stderr
    for subject in [trace], ["--", *command]:
        assert reason in heapsake("check", *ROOMY, *subject, status=3).stdout

"""Python's frames are in the stacks, and are the ones that Python itself reports."""
import collections
import functools
import json
import shutil

import pytest

import random_python
from attaching import NEEDS_X86_64, attached
from outside import dialogue
from pythons import FREE_THREADED, SYSTEM_PYTHON, TOO_OLD, WITH_GIL, python
from support import PROGRAMS, heapsake, only, pick, program, record, report, run, traced, unwrapped

SCRIPTS = PROGRAMS / "python"
SHARED = ["3.10", "3.12", "3.14t"]


def probing():
    return {"PROBE": program("python/probe.c", "-shared", "-fPIC", output="libprobe.so"),
            "PYTHONDONTWRITEBYTECODE": 1}


def is_python(frame):
    return frame.get("language") == "python"


def python_frames(site):
    return tuple((frame["function"], frame["file"], frame["line"])
                 for frame in site["frames"] if is_python(frame))


def command_of(build):
    if build == "system":
        return [SYSTEM_PYTHON]
    version, _, linking = build.partition("-")
    if not linking:
        return [python(version)]
    library = only(python(version).parents[1].glob("lib/libpython3.*.so"))
    return [program("python/host.c"), library, python(version)]


@functools.cache
def play(build, folder):
    """What scenes.py says it allocated, and the processes of its trace."""
    trace = folder / f"{build}.trace"
    output = record(trace, *command_of(build), SCRIPTS / "scenes.py", env=probing()).stdout
    told = [json.loads(line) for line in output.splitlines()]
    return told, report(trace, "--top", "0", "--under", "^allocate$", "--under", "probe.c")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("scenes")


BUILDS = ["system", *WITH_GIL, *FREE_THREADED,
          *(f"{version}-shared" for version in SHARED)]


def probed_sites(process):
    return [site for site in process["sites"] if site["frames"][0]["function"] == "allocate"]


@pytest.mark.parametrize("build", BUILDS)
def test_stacks_are_those_of_sys_getframe(build, folder):
    told, document = play(build, folder)
    expected, found = collections.Counter(), collections.Counter()
    for _, pid, size, frames in told:
        expected[pid, tuple(map(tuple, frames))] += size
    for process in document["processes"]:
        assert not process.get("warnings")
        for site in probed_sites(process):
            found[process["pid"], python_frames(site)] += site["allocated_bytes"]
    assert document["complete"] and len(document["processes"]) == 2
    assert len({scene for scene, *_ in told}) == (12 if build[4:5] == "t" else 14)
    assert found == expected


@pytest.mark.parametrize("build", BUILDS)
def test_frames_lie_where_they_were_called(build, folder):
    _, document = play(build, folder)
    own = ("scenes.py", "probe.py", "probe.c")
    stacks = {tuple(frame["function"] for frame in site["frames"] if frame["file"].endswith(own))
              for site in probed_sites(document["processes"][0])}
    callbacks = ("allocate", "allocate", "inner", "call_back", "outer", "call_back")
    assert {stack for stack in stacks if "inner" in stack} == {
        (*callbacks, "main", "<module>"), (*callbacks, "start")}


@pytest.mark.parametrize("version", WITH_GIL)
def test_lines_are_those_of_tracemalloc(version, tmp_path):
    script = tmp_path / "random_lines.py"
    script.write_text(random_python.program(seed=version))
    output = record(tmp_path / "trace", python(version), "-S", script).stdout
    expected, found = collections.Counter(), collections.Counter()
    for size, frames in map(json.loads, output.splitlines()):
        expected[tuple(map(tuple, frames))] += size
    sizes = f"{random_python.SIZES.start}..{random_python.SIZES.stop - 1}"
    document = report(tmp_path / "trace", "--top", "0", "--size", sizes)
    for site in only(document["processes"])["sites"]:
        lines = tuple(frame[1:] for frame in python_frames(site))
        if len(lines) > 1 and lines[0][0] == str(script):
            found[lines] += site["unfreed_bytes"]
    assert len(expected) > 100
    assert +found == expected


def test_a_stripped_interpreter_has_frames_too(tmp_path):
    stripped = shutil.copy(python("3.14"), tmp_path / "python3")
    run("strip", stripped)
    prefix = python("3.14").parents[1]
    document = traced(stripped, "-Sc", "def load():\n    return bytes(9999999)\nload()",
                      env={"PYTHONHOME": prefix, "LD_LIBRARY_PATH": prefix / "lib"})
    site = only(document["processes"])["sites"][0]
    assert python_frames(site) == (("load", "<string>", 2), ("<module>", "<string>", 3))
    assert site["frames"][site["user_frame"]]["function"] == "load"
    assert site["frames"][0]["module"] == "python3", "the native frames stay"


@pytest.mark.parametrize("version", ["3.11", "3.14"])
def test_a_very_deep_stack_keeps_its_innermost_frames(version, tmp_path):
    source = ("import sys; sys.setrecursionlimit(99999)\n"
              "def down(n): return down(n - 1) if n else bytes(9999999)\ndown(10000)")
    record(tmp_path / "trace", python(version), "-Sc", source)
    site = only(report(tmp_path / "trace", "--top", "1")["processes"])["sites"][0]
    assert python_frames(site) == (("down", "<string>", 2),) * 4096
    assert is_python(site["frames"][-1]), "no native frame stands next to the gap"


@pytest.mark.parametrize("hazard", ["signals", "daemon threads"])
@pytest.mark.parametrize("version", ["3.10", "3.11", "3.13", "3.15", "3.14t"])
def test_changing_frames_do_no_harm(version, hazard, tmp_path):
    record(tmp_path / "trace", python(version), "-S", SCRIPTS / "hazards.py", hazard, env=probing())
    assert "warning" not in heapsake("report", tmp_path / "trace").stdout.lower()


@NEEDS_X86_64
def test_each_attach_finds_the_frames(tmp_path):
    source = ("import sys\nprint(flush=True)\n"
              "def serve(): print(len(bytes(9999999)), flush=True)\nfor _ in sys.stdin: serve()")
    with dialogue(python("3.13"), "-Sc", source) as talk:
        talk.hear()
        for trace in tmp_path / "first", tmp_path / "second":
            with attached(talk.process.pid, "-o", trace):
                talk.say("")
            site = only(report(trace)["processes"])["sites"][0]
            assert python_frames(site) == (("serve", "<string>", 3), ("<module>", "<string>", 4))


def test_a_keyframe_keeps_the_frames(tmp_path):
    source = ("def load(): return bytes(9999999)\nkept = load()\n"
              "for n in range(600000): bytes(600 + n * n % 9973)")
    record(tmp_path / "trace", SYSTEM_PYTHON, "-Sc", source, options=["--max-size", "3MiB"])
    document = report(tmp_path / "trace", "--top", "1")
    site = only(document["processes"])["sites"][0]
    assert document["dropped"]["allocations"]
    assert python_frames(site) == (("load", "<string>", 1), ("<module>", "<string>", 2))
    assert site["frames"][site["user_frame"]]["function"] == "load"


@pytest.mark.quick
def test_a_site_is_named_by_its_python_line():
    document = traced(SYSTEM_PYTHON, "-Sc", "def load():\n    return bytes(9999999)\nload()",
                      options=["--sample", "1MiB"])
    site = only(document["processes"])["sites"][0]
    assert pick(site["frames"][site["user_frame"]], "function", "line", "language") == (
        "load", 2, "python")


def test_an_unknown_interpreter_gets_native_stacks_and_a_note(tmp_path):
    record(tmp_path / "trace", python(TOO_OLD), "-Sc", "bytes(9999999)")
    sites = only(report(tmp_path / "trace", "--top", "0")["processes"])["sites"]
    assert sites and not any(python_frames(site) for site in sites)
    assert ("Python 3.9 is not recognized, so its stacks have only native frames"
            in unwrapped(heapsake("report", tmp_path / "trace").stdout))


def test_a_greenlet_has_its_own_frames(tmp_path):
    record(tmp_path / "trace", SYSTEM_PYTHON, SCRIPTS / "greenlets.py")
    made = collections.Counter()
    document = report(tmp_path / "trace", "--top", "0", "--size", "1MB..")
    for site in only(document["processes"])["sites"]:
        made[python_frames(site)] += site["allocations"]
    script = str(SCRIPTS / "greenlets.py")
    assert made == {(("serve", script, 11),): 50}

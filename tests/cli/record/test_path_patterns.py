"""{host}, {pid} and {env:NAME} in a trace's path, and the queries of docs/many-machines.md."""
import json
import os
import re

import otlp
import pytest
from attaching import NEEDS_X86_64, attached
from export_readers import ms_print, trace_events
from hazards import preloaded
from support import (HEAPSAKE, SOURCE, command_line, heapsake, only, program, record, report, run,
                     started)

HOST = os.uname().nodename
RANK = "OMPI_COMM_WORLD_RANK"
GUIDE = (SOURCE / "docs/many-machines.md").read_text()


def by_record(folder, pattern, *command, env=None, status=0):
    return record(pattern, *command, cwd=folder, env=env, status=status)


def by_shim(folder, pattern, *command, env=None, status=0):
    del status  # the program runs on
    return run(*command, cwd=folder, env={**preloaded(pattern), **(env or {})})


both_ways = pytest.mark.parametrize("trace_to", [by_record, by_shim])


@both_ways
@pytest.mark.parametrize("pattern, name", [
    ("a.{host}.{env:RANK}{env:RANK}", f"a.{HOST}.77"), ("{env:ODD}", "{pid} é,\""),
    ("{{host}}-{{env:UNSET}}-{env:RANK}", "{host}-{env:UNSET}-7"), ("{{pid}}", "{pid}"),
    *((same, same) for same in ["{rank}%p$HOME", "{{a}}{", "{host", "{env:}", "{HOST}{env:a=b}"])])
def test_the_path(trace_to, pattern, name, tmp_path):
    folder = tmp_path / "{host}"  # only what the user gave is a pattern
    folder.mkdir()
    trace_to(folder, pattern, "sh", "-c", "cd / && /bin/true; /bin/true",
             env={"RANK": 7, "ODD": "{pid} é,\""})
    assert os.listdir(tmp_path) == ["{host}"] and os.listdir(folder) == [name]
    document = report(folder / name)
    assert document["complete"] and len(document["processes"]) >= 3


def test_the_pid_is_that_of_what_the_user_started(tmp_path):
    with started(*command_line("record", "-o", "r.{pid}", "--", "true"), cwd=tmp_path) as recorder:
        assert recorder.communicate()[1] == f"heapsake: writing to r.{recorder.pid}\n"
    with started("sh", "-c", "/bin/true; true", cwd=tmp_path, env=preloaded("s.{pid}")) as shell:
        assert shell.communicate() == ("", "")
    assert sorted(os.listdir(tmp_path)) == [f"r.{recorder.pid}", f"s.{shell.pid}"]


@both_ways
@pytest.mark.parametrize("value, cause", [
    (None, "not set"), ("", "empty"), ("../out", "slash"), ("/tmp", "slash"), ("..", "dots"),
    (".", "dots"), ("a\nb", "control"), ("x" * 256, "too long")], ids=lambda each: str(each)[:9])
def test_a_bad_value(trace_to, value, cause, tmp_path):
    (tmp_path / "in").mkdir()
    result = trace_to(tmp_path / "in", ".{env:RANK}/t", "echo", "ran", status=2,
                      env={} if value is None else {"RANK": value})
    assert "{env:RANK}" in result.stderr and cause in result.stderr
    assert result.stdout == ("ran\n" if trace_to is by_shim else "")
    assert list(tmp_path.rglob("*")) == [tmp_path / "in"]


@both_ways
@pytest.mark.parametrize("pattern, cause", [("{env:RANK}" * 7, "six"),
                                            ("a/" * 1900 + "{env:RANK}" * 2, "too long")],
                         ids=["variables", "length"])
def test_a_pattern_past_its_limits(trace_to, pattern, cause, tmp_path):
    assert cause in trace_to(tmp_path, pattern, "true", env={"RANK": "x" * 255}, status=2).stderr


@pytest.mark.parametrize("command", [["explain"], ["check", "--max-peak", "1GiB"],
                                     ["bench", "--warmup", "0", "--runs", "1"]], ids=lambda c: c[0])
def test_every_command_that_records(command, tmp_path):
    result = heapsake(*command, "-o", "out.{env:RANK}", "--", program("solver.c"), cwd=tmp_path,
                      env={"RANK": 3})
    assert os.listdir(tmp_path) == ["out.3"] and "writing to out.3" in result.stderr
    assert "{env" not in result.stdout


@NEEDS_X86_64
def test_attach_takes_the_pid_of_its_target(tmp_path):
    with started("sleep", "100") as target:
        with attached(target.pid, "-o", "a.{pid}", cwd=tmp_path):
            pass
    name = f"a.{target.pid}"
    assert only(report(tmp_path / name)["processes"])["labels"]["heapsake.trace"] == name


@both_ways
def test_each_export_has_the_labels(trace_to, tmp_path):
    trace_to(tmp_path, "t.{env:RANK}", program("solver.c"), env={"RANK": 3})
    trace, output = tmp_path / "t.3", tmp_path / "export"
    assert only(report(trace)["processes"])["labels"] == {
        "heapsake.RANK": "3", "heapsake.host": HOST, "heapsake.trace": "t.3"}
    words = f"RANK=3 host={HOST} trace=t.3"
    heapsake("export", trace, "--format", "massif", "-o", output)
    assert words in ms_print(output)[0]
    heapsake("export", trace, "--format", "trace-event", "-o", output)
    assert trace_events(output)[0]["args"]["name"].endswith(words)
    heapsake("export", trace, "--format", "otlp", "--signal", "traces", "-o", output)
    assert otlp.exported(output).spans
    attributes = only(json.loads(output.read_text())["resourceSpans"])["resource"]["attributes"]
    assert {"host.name": HOST, "heapsake.RANK": "3"}.items() <= {
        each["key"]: each["value"].get("stringValue") for each in attributes}.items()


def test_labels_do_not_make_a_shell_the_main_process(tmp_path):
    by_shim(tmp_path, "t.{host}", "sh", "-c", '"$0"; true', program("solver.c"))
    assert "solver" in heapsake("explain", tmp_path / f"t.{HOST}").stdout.split()[0]


def block_with(text):
    return only(block for block in re.findall(r"```\w*\n(.*?)```", GUIDE, re.S) if text in block)


def test_the_guide(tmp_path):
    def shell(script, **variables):
        return run("sh", "-ec", script, cwd=tmp_path,
                   env={"PATH": f"{HEAPSAKE.parent}:{os.environ['PATH']}", **variables}).stdout

    (tmp_path / "solver").symlink_to(program("solver.c"))
    for rank in range(4):
        shell(block_with("heapsake record").removeprefix("mpirun -n 4 "), **{RANK: rank})
    shell(block_with("heapsake export"))

    tags, top = shell(block_with("go tool pprof")).split("File:")
    peaks = {rank: float(size) for size, rank in re.findall(r"([\d.]+)MB \(.*\): (\d)", tags)}
    assert peaks == {"0": 5, "1": 5, "2": 33, "3": 5}
    assert re.search(r"32MB .* load_mesh\n +1MB .* make_halo", top)

    (tmp_path / "query.sql").write_text(block_with("select host"))
    rows = [line.split() for line in shell(block_with("sqlite3")).splitlines()[2:]]
    assert rows == [[HOST, *line.split()[1:]] for line in block_with("-----").splitlines()[2:]]
    assert rows[0][1:] == ["2", "load_mesh", "10", str(32 << 20)]

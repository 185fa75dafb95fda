"""Where an export reads and writes, and how it fails."""
import pytest

from exports import FORMATS, export, recorded
from support import HEAPSAKE, heapsake, run

pytestmark = pytest.mark.sanitized


def piped(trace, *arguments, **options):
    return heapsake(*arguments, input=trace.read_bytes(), text=False, **options)


@pytest.mark.parametrize("kind", FORMATS)
def test_from_a_pipe_to_a_pipe(kind, tmp_path):
    trace, _ = recorded("tour")
    assert piped(trace, "export", "-", "--format", kind).stdout == (
        export(trace, kind, tmp_path).read_bytes())


def test_report_reads_a_pipe():
    trace, _ = recorded("random-2")
    assert piped(trace, "report", "-", "--json").stdout.decode() == (
        heapsake("report", trace, "--json").stdout)


def test_check_reads_a_pipe():
    trace, result = recorded("tour")
    peak = max(process["totals"]["peak_bytes"] for process in result["processes"])
    piped(trace, "check", "--max-peak", peak, "-")
    piped(trace, "check", "--max-peak", peak - 1, "-", status=1)
    heapsake("check", "--max-peak", peak, "-", input=trace.read_bytes()[:-3], text=False, status=3)


def test_an_incomplete_trace_is_exported_with_a_warning():
    trace, _ = recorded("slow-tour")
    result = heapsake("export", "-", "--format", "massif", input=trace.read_bytes() + b"more",
                      text=False)
    assert b"the trace is incomplete" in result.stderr and b"incomplete" in result.stdout


@pytest.mark.parametrize("options, status, words", [
    ([], 2, "needs --format"),
    (["--format", "xml"], 2, 'or otlp, not "xml"'),
    (["--format", "pprof", "--at", "noon"], 2, "peak or end"),
    (["--format", "pprof", "--at", "end", "--checkpoint", "loaded"], 2, "not both"),
    (["--format", "csv", "--at", "end"], 2, "no use for --at"),
    (["--format", "massif", "--metric", "alloc_space"], 2, "no use for --metric"),
    (["--format", "folded", "--signal", "traces"], 2, "no use for --signal"),
    (["--format", "csv", "--phase", "decode"], 3, 'no phase "decode"'),
    (["--format", "otlp", "--owner", "nobody"], 3, 'no owner "nobody"'),
    (["--format", "massif", "--process", "nobody"], 2, 'no process "nobody"'),
    (["--format", "pprof", "--checkpoint", "served#4"], 3, 'no checkpoint "served#4"'),
    (["--format", "pprof", "--checkpoint", "served", "--phase", "load"], 3, "with the checkpoint"),
])
def test_an_earlier_file_survives_a_wrong_request(options, status, words, tmp_path):
    output = tmp_path / "output"
    output.write_text("earlier")
    assert words in heapsake("export", recorded("tour")[0], "-o", output, *options,
                             status=status).stderr
    assert output.read_text() == "earlier" and list(tmp_path.iterdir()) == [output]


@pytest.mark.parametrize("kind", FORMATS)
def test_an_earlier_file_survives_a_failed_write(kind, tmp_path):
    output = tmp_path / "output"
    output.write_text("earlier")
    result = run("sh", "-c", 'trap "" XFSZ; ulimit -f 0; exec "$@"', "sh", HEAPSAKE, "export",
                 recorded("tour")[0], "--format", kind, "-o", output, status=2)
    assert f"cannot write {output}: File too large" in result.stderr
    assert output.read_text() == "earlier" and list(tmp_path.iterdir()) == [output]


def test_an_earlier_file_survives_an_unreadable_trace(tmp_path):
    output = tmp_path / "output"
    output.write_text("earlier")
    assert "not a heapsake trace" in heapsake("export", "-", "--format", "csv", "-o", output,
                                              input="nonsense", status=2).stderr
    assert output.read_text() == "earlier" and list(tmp_path.iterdir()) == [output]


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    output, link = tmp_path / "output", tmp_path / "link"
    output.touch(0o600)
    link.symlink_to(output)
    heapsake("export", recorded("tour")[0], "--format", "csv", "-o", link)
    assert link.is_symlink() and output.read_text().startswith("pid,")
    assert output.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["", "missing/output"])
def test_an_unwritable_output(name, tmp_path):
    assert "cannot write" in heapsake("export", recorded("tour")[0], "--format", "csv",
                                      "-o", tmp_path / name, status=2).stderr


@pytest.mark.parametrize("by_name", [True, False])
def test_the_trace_is_never_overwritten(by_name, trace):
    content = recorded("tour")[0].read_bytes()
    trace.write_bytes(content)
    with open(trace) as stdin:
        assert "the trace itself" in heapsake("export", trace if by_name else "-", "--format",
                                              "csv", "-o", trace, stdin=stdin, status=2).stderr
    assert trace.read_bytes() == content

"""What explain takes, what it keeps, and what it says that a trace cannot tell."""
import re
import shutil

import pytest
from explaining import explained, follow, of_kind, screen_of
from support import SOURCE, heapsake, only, program, record, report, run, unwrapped, HEAPSAKE

pytestmark = pytest.mark.sanitized


def services():
    return program("explain/services.cpp")


@pytest.mark.quick
def test_it_keeps_the_trace_that_its_commands_name(tmp_path):
    ran = heapsake("explain", "--", "sh", "-c", "echo hello; exit 3", cwd=tmp_path)
    assert ran.stdout.startswith("hello\nsh -c") and "exit status 3" in ran.stdout
    assert "Nothing stands out" in ran.stdout
    assert report(tmp_path / "heapsake.trace")["complete"]


def test_with_json_the_programs_output_goes_to_stderr(trace):
    assert heapsake("explain", "--json", "-o", trace, "--", "echo", "hello").stderr == "hello\n"


def test_options_that_choose_checkpoints_replace_its_own(trace):
    explained(trace, services(), "global_cache", options=["--checkpoint-above", "4MiB"])
    assert [entry["name"]
            for entry in only(report(trace)["processes"])["checkpoints"]] == ["above", "exit"]


@pytest.mark.parametrize("options, note", [
    ([], "the trace has no checkpoint, so"), (["--scan"], "only checkpoint is at exit"),
    (["--sample", "16KiB"], "sizes are estimates")])
def test_a_finished_trace_gives_what_it_can_and_says_what_it_cannot(trace, options, note):
    record(trace, services(), "global_cache", options=options)
    document = explained(trace)
    growth = only(of_kind(document, "growth"))
    assert growth["member"] is growth["type"] is None and "make_entry" in follow(growth)
    assert note in " ".join(document["notes"]) and note in unwrapped(screen_of(trace))


def test_with_no_stacks(trace):
    document = explained(trace, services(), "leak", options=["--no-stacks"])
    assert only(of_kind(document, "leak"))["frames"] == [] and "--no-stacks" in only(
        document["notes"])
    screen_of(trace)


def test_with_no_stacks_a_container_has_the_size_that_a_checkpoint_saw(trace):
    record(trace, program("explain/keeper.c"), "outgrown", options=["--no-stacks", "--scan"])
    holder = only(finding for finding in explained(trace)["findings"] if finding["member"])
    assert (holder["kind"], holder["bytes"], holder["checkpoint"]) == ("holder", 8 << 20, "full")
    assert holder["text"].startswith("kept[·] holds 100% ")
    assert holder["text"].endswith("at checkpoint full")


@pytest.mark.parametrize("name",
                         sorted(path.name for path in (SOURCE / "tests/traces").glob("*.trace")))
def test_stored_traces(name):
    assert "Its heap peaked at" in screen_of(SOURCE / "tests/traces" / name)


def test_a_trace_from_a_pipe_or_cut_short(trace):
    whole = explained(trace, services(), "leak")
    piped = run("sh", "-c", '"$0" explain - <"$1"', HEAPSAKE, trace).stdout
    assert piped == heapsake("explain", trace).stdout.replace(str(trace), "TRACE")
    trace.write_bytes(trace.read_bytes()[:trace.stat().st_size * 2 // 3])
    cut = explained(trace)
    assert whole["complete"] and not cut["complete"] and "incomplete" in cut["notes"][0]
    assert screen_of(trace).splitlines()[0].endswith(", the trace does not say how it ended)")


def test_sampled_sizes_say_about(trace):
    record(trace, program("explain/keeper.c"), "cleared", options=["--sample", "4096"])
    text = unwrapped(screen_of(trace))
    assert re.search(r"Its heap peaked at about 8\.\d+ MiB", text)
    assert re.search(r"holder, about 8\.\d+ MiB: What keep allocates is about 100%", text)


def test_a_heap_with_no_sample_is_unknown(trace):
    record(trace, "true", options=["--sample", "1MiB"])
    text = unwrapped(screen_of(trace))
    assert "No block was sampled, so its heap is unknown. Its RSS peaked at" in text
    assert "Nothing stands out, but read the notes below." in text


def test_a_doubtful_loss_is_a_note_and_no_finding(trace):
    document = explained(trace, program("explain/many_leaks.c"), "unstoppable")
    assert document["findings"] == [] and "could not stop thread" in only(document["notes"])


def test_many_findings_fit_the_screen_and_hide_no_other_kind(trace):
    document = explained(trace, program("explain/many_leaks.c"), "many", options=["--top", "0"])
    assert len(of_kind(document, "leak")) == 40
    text = screen_of(trace)
    assert re.search(r"^threads, ", text, re.MULTILINE)
    shown = len(re.findall(r"^(?:leak|threads), ", text, re.MULTILINE))
    assert f"and {41 - shown} smaller findings" in text
    assert heapsake("explain", trace, "--top", "0").stdout.count("\n  more  ") == 41


def test_each_process_is_explained_and_its_command_names_it(trace):
    document = explained(trace, "sh", "-c", '"$0" leak; "$0" churn; true', services())
    leak, churn = (only(of_kind(document, kind)) for kind in ("leak", "churn"))
    assert leak["pid"] != churn["pid"] and "drop_job" in follow(leak)
    assert f"in services ({churn['pid']})" in screen_of(trace)
    assert only(explained(trace, options=["--process", str(churn["pid"])])["findings"]) == churn


def test_the_process_that_has_no_checkpoint_is_named(trace):
    record(trace, program("explain/keeper.c"), "unscanned", options=["--scan"], status=None)
    parent, child = report(trace)["processes"]
    assert child["checkpoints"] and not parent["checkpoints"]
    note = only(note for note in explained(trace)["notes"] if "no checkpoint" in note)
    assert note.startswith(f"keeper ({parent['pid']}) has no checkpoint, so")


def test_names_stay_text_in_its_commands(tmp_path):
    source = tmp_path / "it's $(touch gotcha).c"
    shutil.copy(SOURCE / "tests/programs/explain/held.c", source)
    trace = tmp_path / "a `b`;.trace"
    holder = only(explained(trace, program(source, output="held"))["findings"])
    assert "At checkpoint x'; touch gotcha #" in follow(holder)
    assert not list(tmp_path.glob("gotcha"))


@pytest.mark.parametrize("arguments, complaint", [
    ([], "needs a trace"), (["--"], "needs a command"), (["a.trace", "--", "true"], "not both"),
    (["--scan", "a.trace"], "need a command"), (["no.trace"], "no.trace"),
    (["--", "./missing"], "missing")])
def test_wrong_usage(arguments, complaint, tmp_path):
    assert complaint in heapsake("explain", *arguments, status=2, cwd=tmp_path).stderr


def test_a_program_that_is_not_traced_gets_no_verdict(trace):
    text = heapsake("explain", "-o", trace, "--", program("explain/held.c", "-static"),
                    status=3).stdout
    assert "Nothing stands out" not in text and "static" in text

"""The page in a real browser: Resident."""
from page_cases import page_tests
from page_traces import common_traces
from resident import refusing, shapes
from support import heapsake, program, record


def make_traces(folder):
    traces = common_traces(folder, "idle", "sampled", "long")
    for name, options, *command in [
        ("pinned", ["--checkpoint-above", "4MiB"], shapes(), "interleaved"),
        ("one mapping", ["--scan"], shapes(), "outside"),
        ("untouched", ["--scan"], shapes(), "untouched"),
        ("often", ["--scan"], program("explain/keeper.c"), "checked_often"),
        ("unlisted", ["--scan"], *refusing("mincore"), shapes(), "unprivileged"),
        ("family", ["--scan"], program("explain/keeper.c"), "leaking"),
    ]:
        record(folder / name, *command, options=options, cwd=folder)
        traces[name] = {"path": folder / name}
    traces["pinned"]["screen"] = heapsake("report", folder / "pinned").stdout
    traces["long"]["options"] = traces["one mapping"]["options"] = ["--top", "1"]
    return traces


errors, test_page = page_tests(["page-resident.js"], make_traces)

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
        ("unscanned", ["--scan"], program("explain/keeper.c"), "unscanned"),
        ("failed", ["--scan"], program("scan/blind_spots.c"), "no_descriptor_left"),
    ]:
        record(folder / name, *command, options=options, cwd=folder,
               status=None if name == "unscanned" else 0)
        traces[name] = {"path": folder / name}
    traces["pinned"]["screen"] = heapsake("report", folder / "pinned").stdout
    traces["long"]["options"] = traces["one mapping"]["options"] = ["--top", "1"]
    return traces


errors, test_page = page_tests(["page-resident.js"], make_traces)

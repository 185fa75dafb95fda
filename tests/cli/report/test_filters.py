"""The viewer, the report and the exports give a brute-force model's figures for any filter."""
import collections
import types

import outside
import pytest
from filter_model import FIGURES, GROUP_FRAMES, Model, Selection
from forge import alloc, lane, write_trace
from support import heapsake, only, program, record, report
from viewer import embedded, fetch, serving, view

pytestmark = pytest.mark.sanitized

SCRIPTED = ("under", "^site_", lambda block: True)
HIDE_WRAPPER = "--hide=^wrapper"


@pytest.fixture(scope="module", params=range(3))
def played(request, tmp_path_factory):
    trace, model = tmp_path_factory.mktemp("filters") / "trace", Model(request.param)
    record(trace, program("lifetimes.c"), input="".join(model.lines))
    rests = [phase for phase in only(report(trace)["processes"])["phases"]
             if phase["path"].endswith("rest")]
    middles = [1000 * rest["start_us"] + 500 * rest["wall_us"] for rest in rests]
    filters = [[]]
    for term in range(11):
        filters.append([model.terms(middles, 900 * rests[-1]["wall_us"])[term]])
    for _ in range(14):
        filters.append(model.random.sample(model.terms(middles, 900 * rests[-1]["wall_us"]), 3))
    with serving(trace) as url:
        yield types.SimpleNamespace(trace=trace, url=url, model=model, middles=middles,
                                    filters=[[SCRIPTED, *terms] for terms in filters])


def pairs(terms):
    return [[key, text] for key, text, _ in terms]


def options(terms):
    return [f"--{key}={text}" for key, text, _ in terms]


def scripted_part(functions):
    functions = list(functions)
    return tuple(functions[:functions.index("allocate")])


def summed(rows, key):
    sums = collections.defaultdict(lambda: dict.fromkeys(FIGURES, 0))
    for row in rows:
        for figure in FIGURES:
            sums[key(row)][figure] += row[figure]
    return dict(sums)


def functions_of(run, stack, hidden):
    while stack > 1:
        for location in run["frames"][run["stacks"]["frame"][stack]]:
            if location not in hidden:
                yield run["locations"][location]["function"]
        stack = run["stacks"]["parent"][stack]


def test_views(played):
    run = embedded(fetch(played.url)[1], "run")
    for terms in played.filters:
        chosen, found = Selection(played.model, terms), view(played.url, [
            tuple(pair) for pair in pairs(terms)])
        assert found["filter"] == pairs(terms)
        sites = [dict(zip(found["sites"], row)) for row in zip(*found["sites"].values())]
        assert summed(sites, lambda site: scripted_part(functions_of(
            run, site["stack"], found["hidden"]))) == chosen.figures(lambda b, _: chosen.stack(b))
        assert summed(found["owners"], lambda row: row["name"]) == chosen.figures(
            lambda block, time: block.owner(time))
        assert summed([row for row in found["phases"] if "/" not in row["name"]],
                      lambda row: row["name"]) == chosen.figures(lambda b, _: b.phase.split("/")[0])
        born = [block for block in chosen.blocks if chosen.counts(block, block.born)]
        assert found["totals"]["temporary"] == sum(block.temporary for block in born)
        assert sum(row["allocations"] for row in found["sizes"]) == len(born)
        for row in found["sizes"]:
            assert row["allocated_bytes"] == sum(
                block.size for block in born if row["min_bytes"] <= block.size <= row["max_bytes"])


def test_a_timeline_keeps_every_maximum(played):
    model = played.model
    for terms in played.filters:
        chosen = Selection(model, terms)
        (early, first), (late, second) = sorted(
            model.random.sample(list(zip(model.rests, played.middles)), 2))
        line = view(played.url, [*map(tuple, pairs(terms)),
                                 ("window", f"{first}ns..{second}ns")])["timeline"]
        points = line["selected_bytes"]
        assert (line["start_ns"], line["end_ns"], len(points)) == (first, second, 450)
        assert max(points) == max(map(chosen.live_bytes, range(early, late)))
        assert min(points[0], points[-1]) >= min(map(chosen.live_bytes, (early, late)))
        assert [sum(owner["bytes"][i] for owner in line["owners"]) for i in range(450)] == points
        assert all(part <= whole < rss for part, whole, rss
                   in zip(points, line["total_bytes"], line["rss_bytes"]))


def checkpoints_of(trace, *options):
    return only(report(trace, "--top", "0", *options)["processes"])["checkpoints"]


def test_reports(played):
    whole, hidden = checkpoints_of(played.trace), checkpoints_of(played.trace, HIDE_WRAPPER)
    for terms in played.filters:
        chosen = Selection(played.model, terms)
        document = report(played.trace, "--top", "0", *options(terms))
        process = only(document["processes"])
        assert document["filter"] == pairs(terms)
        assert summed(process["sites"], lambda site: scripted_part(
            frame["function"] for frame in site["frames"])) == chosen.figures(
                lambda block, _: chosen.stack(block))
        short_lived = collections.Counter(
            chosen.stack(block) for block in chosen.blocks
            if block.temporary and chosen.counts(block, block.born))
        assert process["totals"]["short_lived"] == short_lived.total()
        for site in process["sites"]:
            short_lived[scripted_part(f["function"] for f in site["frames"])] -= site["short_lived"]
        assert not any(short_lived.values())
        assert process["totals"]["peak_bytes"] == max(
            map(chosen.live_bytes, range(played.model.end)))
        rests = [phase for phase in process["phases"] if phase["path"].endswith("rest")]
        assert [phase["start_bytes"] for phase in rests] == [
            chosen.live_bytes(time) for time in played.model.rests]
        assert process["checkpoints"] == (hidden if chosen.hides else whole)


def without_wrapper(value):
    """A part of a report, with that function taken out of every stack."""
    if isinstance(value, list):
        return [without_wrapper(item) for item in value
                if not isinstance(item, dict) or item.get("function") != "wrapper"]
    if isinstance(value, dict):
        return {key: without_wrapper(item) for key, item in value.items()}
    return value


def own_functions(entry):
    return tuple(frame["function"] for frame in entry["frames"] if frame["module"] == "lifetimes"
                 and frame["function"] != "_start")


def test_hiding_takes_a_function_out_of_the_stacks_of_checkpoints(played):
    """Dominators are grouped by their innermost frames, so hiding one can split a group."""
    whole, hidden = checkpoints_of(played.trace), checkpoints_of(played.trace, HIDE_WRAPPER)
    model, chosen = played.model, Selection(played.model, [("hide", "^wrapper", lambda b: True)])
    assert without_wrapper(whole) != whole
    for time, before, after in zip([*model.checkpoints, model.end], whole, hidden, strict=True):
        dominators = after["dominators"]
        for key in "dominators", "holders":
            assert [entry for entry in after.pop(key) if entry["depth"] == 0] == [
                entry for entry in before.pop(key) if entry["depth"] == 0]
        assert after == without_wrapper(before)
        assert sorted(
            (entry["owner"], entry["phase"] or "(none)",
             own_functions(entry)[:GROUP_FRAMES],
             entry["blocks"], entry["bytes"])
            for entry in dominators if entry["depth"] and entry["holder"]["name"] == "slots"
        ) == chosen.largest_groups(time)


@pytest.mark.parametrize("figure, choice", [
    ("bytes_at_peak", []), ("unfreed_bytes", ["--at=end"]),
    ("allocations", ["--metric=alloc_objects"])])
def test_exports(played, figure, choice):
    for terms in played.filters:
        chosen, found = Selection(played.model, terms), collections.Counter()
        for line in heapsake("export", played.trace, "--format=folded", *choice,
                             *options(terms)).stdout.splitlines():
            stack, value = line.rsplit(" ", 1)
            found[scripted_part(reversed(stack.split(";")))] += int(value)
        assert found == +collections.Counter({stack: sums[figure] for stack, sums in chosen.figures(
            lambda block, _: chosen.stack(block)).items()})


@pytest.mark.quick
@pytest.mark.parametrize("command", [
    lambda: [program("every_api_call.c")],
    lambda: ["sh", "-c", '"$0" turns; true', outside.build("family.c")]])
def test_a_filter_that_passes_all_changes_nothing(command, trace):
    """Between them, the programs have pools, retags, checkpoints, forks and execs."""
    record(trace, *command(), options=["--scan"])
    whole = report(trace, "--top", "0")
    assert {**report(trace, "--top", "0", "--size", "0.."), "filter": []} == whole
    with serving(trace) as url:
        assert view(url)["peak"]["bytes"] == whole["combined_peak_bytes"]
        for pid in {process["pid"] for process in whole["processes"]}:
            totals = [each["totals"] for each in whole["processes"] if each["pid"] == pid]
            found = view(url, {"process": pid})
            assert found["totals"]["bytes_at_peak"] == max(each["peak_bytes"] for each in totals)
            assert max(found["timeline"]["total_bytes"]) == found["totals"]["bytes_at_peak"]
            for figure in "allocations", "allocated_bytes", "unfreed_bytes":
                assert found["totals"][figure] == sum(each[figure] for each in totals)


def test_a_phase_is_exported_at_its_own_peak(played):
    """The peak of the whole run may lie outside the phase."""
    command = "export", played.trace, "--format=folded", "--phase=rest"
    assert heapsake(*command, "--size=0..").stdout == heapsake(*command).stdout != ""


def test_a_sample_has_the_size_that_was_asked_for(trace):
    record(trace, program("lifetimes.c"), input="+b 0 1024 red\n" * 2000, options=["--sample=4096"])
    counts = [only(report(trace, "--under=site_b", f"--size={size}")["processes"])["totals"][
        "allocations"] for size in ("..1023", "1025..", "1024", "0..")]
    assert counts[0] == counts[1] == 0 < counts[2] == counts[3]
    with serving(trace) as url:
        assert only(view(url, {"under": "site_b"})["sizes"])["max_bytes"] == 1024


def test_there_is_no_telling_what_is_under_a_function_without_stacks(trace):
    record(trace, program("every_api_call.c"), options=["--no-stacks"])
    assert "has no stacks" in heapsake("report", trace, "--not-under=main", status=3).stderr


def test_hiding_an_inlined_function_keeps_its_caller(trace):
    record(trace, program("inlined_method.cpp", "-O2"))
    stacks = [[frame["function"] for frame in site["frames"]]
              for site in only(report(trace, "--top", "0")["processes"])["sites"]
              if site["frames"][0]["inlined"]]
    assert stacks
    hidden = only(report(trace, "--top", "0", f"--hide=^{stacks[0][0]}$")["processes"])
    assert stacks[0][1:] in [[frame["function"] for frame in site["frames"]]
                             for site in hidden["sites"]]


@pytest.mark.parametrize("key, text, complaint", [
    ("size", "big", 'size takes a size or a range, such as 64, 1KiB..1MiB or 4K.., not "big"'),
    ("size", "..", "size takes a size or a range"),
    ("size", "2K..1K", "size takes the lower end of a range first"),
    ("allocated", "-1s..", "allocated takes a range of time"),
    ("lifetime", "nan", "lifetime takes a range of time"),
    ("live", "top", "live takes peak, end, a time"),
    ("under", "", "under takes a pattern that is not empty"),
    ("in-phase", "loa", 'has no phase "loa"'),
    ("owner", "Red", 'has no owner "Red"'),
    ("thread", "1", 'has no thread "1"'),
    ("process", "other", 'has no process "other"'),
])
def test_a_bad_filter_names_its_cause(played, key, text, complaint):
    assert complaint in view(played.url, {key: text}, status=400)["error"]
    status = 3 if key in ("in-phase", "owner", "thread") else 2
    for command in ["report"], ["export", "--format=folded"]:
        refusal = heapsake(*command, played.trace, f"--{key}={text}", status=status)
        assert complaint in refusal.stderr


def test_the_text_says_that_it_is_filtered(played):
    report = ["report", played.trace]
    assert heapsake(*report, "--size=1K..").stdout.startswith("Filter: --size 1K..\n")
    assert "is given twice" in heapsake(*report, "--size=1", "--size=2", status=2).stderr


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_pipe_can_be_filtered(played, name):
    piped = heapsake("report", name, "--live=peak", input=played.trace.read_bytes(), text=False)
    assert piped.stdout.decode() == heapsake("report", played.trace, "--live=peak").stdout


def test_a_block_of_gigabytes_keeps_its_size(trace):
    sizes = [(1 << 28) - 1, 1 << 28, 5 << 30]
    write_trace(trace, lane(alloc(1 << 33, size) for size in sizes))
    with serving(trace) as url:
        for size in sizes:
            totals = view(url, {"size": size})["totals"]
            assert (totals["allocations"], totals["unfreed_bytes"]) == (1, size)

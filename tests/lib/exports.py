"""Traces to export, and what the report says that each selection of one must add up to."""
import dataclasses
import functools
import tempfile
from pathlib import Path

from heap_script import Runtime, Script
from support import heapsake, program, record, report

FORMATS = ["pprof", "folded", "massif", "trace-event", "csv", "otlp"]
RUNS = ["tour", "random-2", "random-3"]


@functools.cache
def _folder():
    return tempfile.TemporaryDirectory(prefix="heapsake-exports-")


@functools.cache
def recorded(name):
    """The trace of one of RUNS, or of "slow-tour", and its report."""
    trace = Path(_folder().name) / name
    if name.startswith("random-"):
        # Only the script is used, and not its model, so the runtime's own blocks do not matter.
        script = Script(int(name.removeprefix("random-")), 700, Runtime([], 0, True))
        assert " fork " in script.text and " retag " in script.text
        record(trace, program("scripted.cpp", "-fsized-deallocation"), input=script.text)
    else:
        record(trace, program("export/tour.c"), 150 if name == "slow-tour" else 0)
    result = report(trace, "--top", "0")
    assert result["complete"]
    return trace, result


def export(trace, kind, folder, *options):
    """The path of the export."""
    output = folder / f"export.{kind}"
    assert heapsake("export", trace, "--format", kind, "-o", output, *options).stderr == ""
    return output


@dataclasses.dataclass
class Selection:
    options: list
    allocations: int
    allocated_bytes: int
    peak_bytes: int
    end_bytes: int
    process: dict = None
    phase: str = None
    owner: str = None


def _selection(process, phase=None, owner=None):
    options = ["--process", process["pid"]]
    options += ["--phase", phase] if phase else []
    options += ["--owner", owner] if owner else []
    if phase:
        parts = [each for each in process["phases"] if each["path"] == phase]
        parts = [each["owners"].get(owner, {}) for each in parts] if owner else parts
    else:
        parts = [process["owners"][owner] if owner else process["totals"]]
    return Selection(options, sum(part.get("allocations", 0) for part in parts),
                     sum(part.get("allocated_bytes", 0) for part in parts),
                     max(part.get("peak_bytes", 0) for part in parts),
                     parts[-1].get("end_bytes" if phase else "unfreed_bytes", 0),
                     process, phase, owner)


def process_selections(result):
    """For the first and last process: all of it, its busiest phase, its top owner, and both."""
    selections = []
    for process in result["processes"][0], result["processes"][-1]:
        phase = max(process["phases"], key=lambda each: each["allocations"])
        owners = {name: figures["peak_bytes"] for name, figures in phase["owners"].items()}
        owner = max(owners, key=lambda name: (name != "(none)", owners[name]))
        selections += [_selection(process, path, name)
                       for path in (None, phase["path"]) for name in (None, owner)]
    return selections


def selections(result):
    """The whole run, and then parts of it."""
    def total(key):
        return sum(process["totals"][key] for process in result["processes"])

    assert len(result["processes"]) > 1
    return [Selection([], total("allocations"), total("allocated_bytes"),
                      result["combined_peak_bytes"], total("unfreed_bytes")),
            *process_selections(result)]

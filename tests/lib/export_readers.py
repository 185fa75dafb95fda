"""Runs each format's own reader on an export, and parses what it prints."""
import collections
import decimal
import json
import re
import xml.etree.ElementTree

from support import run

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
METRICS = ["alloc_objects", "alloc_space", "inuse_objects", "inuse_space"]

Sample = collections.namedtuple("Sample", "values labels locations")
Snapshot = collections.namedtuple("Snapshot", "number time bytes")


def pprof(path, *options):
    return run("go", "tool", "pprof", "-symbolize=none", *options, path).stdout


class Profile:
    """A location is a list of (function, file, line), with the innermost first."""

    def __init__(self, path):
        self.head, samples, locations, self.mappings = re.split(
            r"^(?:Samples:|Locations|Mappings)\n", pprof(path, "-raw"), flags=re.M)
        self.kinds, _, samples = samples.partition("\n")
        places = {}
        for line in locations.splitlines():
            start = re.match(r" *(\d+): 0x\w+ M=\d+ ", line)
            if start:
                lines = places[start[1]] = []
            lines.append(re.fullmatch(r" *(.*) (\S*?):(\d+)(?::0)? s=0.*",
                                      line[start.end() if start else 0:]).groups())
        self.samples = []
        for values, ids, labels in re.findall(r"^([ \d]+): ([ \d]*)\n(.*)\n", samples, re.M):
            self.samples.append(Sample(
                dict(zip(METRICS, map(int, values.split()), strict=True)),
                dict(re.findall(r"(owner|phase|process):\[(.*?)\](?= \w+:\[| *$)", labels)),
                [places[number] for number in ids.split()]))

    def total(self, metric, **labels):
        return sum(sample.values[metric] for sample in self.samples
                   if labels.items() <= sample.labels.items())


def flamegraph(path):
    """The name and the value of each box."""
    drawn = run("perl", FLAMEGRAPH, "--minwidth", "0", path)
    assert drawn.stderr == ""
    titles = xml.etree.ElementTree.fromstring(drawn.stdout).findall(".//{*}title")
    boxes = [re.fullmatch(r"(.*) \(([\d,]+) samples, [\d.]+%\)", title.text) for title in titles]
    return [(box[1], int(box[2].replace(",", ""))) for box in boxes]


def ms_print(path):
    """Its text, its snapshots, and the one that it calls the peak."""
    printed = run("ms_print", "--threshold=0", path)
    assert printed.stderr == ""
    rows = re.findall(r"^ *(\d+) +([\d,]+) +([\d,]+) +\3 +0 +0$", printed.stdout, re.M)
    snapshots = [Snapshot(*(int(cell.replace(",", "")) for cell in row)) for row in rows]
    assert f"Number of snapshots: {len(snapshots)}\n" in printed.stdout
    peak, = re.findall(r"(\d+) \(peak\)", printed.stdout)
    return printed.stdout, snapshots, snapshots[int(peak)]


def sqlite(path, query):
    """The rows of a query of the table `blocks`."""
    answer = run("sqlite3", "-json", ":memory:", f".import --csv {path} blocks", query)
    assert answer.stderr == ""
    return json.loads(answer.stdout or "[]")


def trace_events(path):
    """The events, once they have been held to the format's rules."""
    events = json.loads(path.read_text("utf-8"), parse_float=decimal.Decimal)["traceEvents"]
    open_until, counted_until = collections.defaultdict(list), {}
    for event in events:
        assert event["ph"] in "MXiC" and isinstance(event["name"], str) and event["ts"] >= 0
        assert isinstance(event["pid"], int) and isinstance(event["tid"], int)
        if event["ph"] == "X":
            ends, end = open_until[event["pid"], event["tid"]], event["ts"] + event["dur"]
            while ends and ends[-1] <= event["ts"]:
                ends.pop()
            assert event["dur"] >= 0 and (not ends or end <= ends[-1]), "slices must nest"
            ends.append(end)
        elif event["ph"] == "C":
            assert [type(value) for value in event["args"].values()] == [int]
            assert event["ts"] >= counted_until.get((event["pid"], event["name"]), 0)
            counted_until[event["pid"], event["name"]] = event["ts"]
        elif event["ph"] == "i":
            assert event["s"] in "gpt"
    return events


def tracks(events, pid):
    """The values of each of a process's counter tracks."""
    values = collections.defaultdict(list)
    for event in events:
        if event["ph"] == "C" and event["pid"] == pid:
            values[event["name"]] += event["args"].values()
    return values

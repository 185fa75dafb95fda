"""`watch --otlp` sends the headers in OpenTelemetry's variables, and never shows their values."""
import json

import pytest

import otlp
from exports import recorded
from support import heapsake, only
from watching import NO_PROXY

COMMON, TRACES, METRICS = (f"OTEL_EXPORTER_OTLP_{part}HEADERS"
                           for part in ("", "TRACES_", "METRICS_"))


def watch(variables, status=0, answer=None):
    with otlp.receiver(answer=answer) as collector:
        finished = heapsake("watch", recorded("tour")[0], "--otlp", collector.url, status=status,
                            env={**NO_PROXY, COMMON: "", TRACES: "", METRICS: "", **variables})
    return collector, finished


def sent(collector, signal, name):
    """The values of a header, which every request of the signal must have alike."""
    return only({tuple(arrival.headers.get_all(name, []))
                 for arrival in collector.arrivals[signal]})


@pytest.mark.parametrize("signal", ["traces", "metrics"])
def test_values_are_decoded(signal):
    collector, finished = watch({COMMON: "Authorization=Basic%20YQ==, x-list = a%2Cb+c%25;d ,"
                                         "x-empty=,x-plain=two words,content-type=text/plain,"})
    assert finished.stderr == ""
    for name, value in {"authorization": "Basic YQ==", "x-list": "a,b+c%;d", "x-empty": "",
                        "x-plain": "two words", "content-type": "application/json"}.items():
        assert sent(collector, signal, name) == (value,)


@pytest.mark.parametrize("variable, own, other", [(TRACES, "traces", "metrics"),
                                                  (METRICS, "metrics", "traces")])
def test_a_signals_own_variable_replaces_the_common_one(variable, own, other):
    collector, _ = watch({COMMON: "key=common,more=yes", variable: "key=own"})
    assert [sent(collector, own, name) for name in ("key", "more")] == [("own",), ()]
    assert [sent(collector, other, name) for name in ("key", "more")] == [("common",), ("yes",)]


@pytest.mark.parametrize("variable", [COMMON, TRACES, METRICS])
@pytest.mark.parametrize("item, problem", [
    ("SECRET", "has no ="), ("=SECRET", "no valid header name"),
    ("Authorization: Basic SECRET==", "no valid header name"),
    ("key=SECRET%", "two hex digits"), ("key=SECRET%4z", "two hex digits"),
    ("key=SECRET%0D%0Amore: 1", "control character"), ("key=SECRET\n", "control character"),
    ("key=SECRET%00", "control character")])
def test_a_malformed_item_is_an_error(variable, item, problem):
    collector, finished = watch({variable: f"first=SECRET,{item}"}, status=2)
    assert f"item 2 of {variable} " in finished.stderr and problem in finished.stderr
    assert "SECRET" not in finished.stderr and finished.stdout == "" and not collector.posts


def test_a_value_that_the_collector_quotes_is_hidden():
    body = json.dumps({"partialSuccess": {"errorMessage": "SECRET/1 expires, renew SECRET/1"}})
    _, finished = watch({COMMON: "short=SECRET,authorization=Bearer%20SECRET%2F1"},
                        answer=lambda *_: otlp.Answer(body=body.encode()))
    assert finished.stderr.count("says: ******** expires, renew ********\n") == 2

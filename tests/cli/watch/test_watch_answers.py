"""`watch --otlp` heeds a collector's answers: partial success, and when to try again."""
import email.utils
import json
import time

import pytest

import otlp
from otlp import Answer
from support import heapsake, only, program, record, wait_until
from watching import NO_PROXY, await_line, finish, step, stepper, watching


@pytest.fixture(scope="module", name="steps")
def trace_of_three_requests(tmp_path_factory):
    trace = tmp_path_factory.mktemp("steps") / "trace"
    record(trace, program("export/stepper.c"), 2100, input="\n")
    return trace


def post(trace, answer, signal="traces"):
    """Gives these answers to one signal. Returns its arrivals, and the warnings."""
    with otlp.receiver(answer=lambda name, n: answer(n) if name == signal else Answer()) as server:
        finished = heapsake("watch", trace, "--otlp", server.url, env=NO_PROXY)
    return server.arrivals[signal], [line.removeprefix("heapsake: warning: ")
                                     for line in finished.stderr.splitlines()]


def first(*answers):
    return lambda number: answers[number - 1] if number <= len(answers) else Answer()


def partial(**members):
    return Answer(body=json.dumps({"partialSuccess": members}).encode())


def bodies(arrivals):
    return [arrival.body for arrival in arrivals]


def assert_each_phase_once(arrivals):
    assert sum(body.count(b'"heapsake.path"') for body in bodies(arrivals)) == 2103


@pytest.mark.parametrize("count", [2, "2"], ids=["number", "string"])
def test_rejected_spans_are_told_and_not_sent_again(count, steps):
    arrivals, warnings = post(steps, lambda _: partial(rejectedSpans=count, errorMessage="old"))
    assert_each_phase_once(arrivals)
    assert warnings == ["the collector rejected 2 spans: old",
                        f"the collector rejected {2 * len(arrivals)} spans in all"]


def test_rejected_points(steps):
    _, warnings = post(steps, first(partial(rejectedDataPoints="1")), "metrics")
    assert warnings == ["the collector rejected 1 data point"]


def test_a_remark_does_not_hide_a_rejection(steps):
    remark = partial(errorMessage="use gzip")
    _, warnings = post(steps, first(remark, remark, partial(rejectedSpans="3")))
    assert warnings == ["the collector took the traces, and says: use gzip",
                        "the collector rejected 3 spans"]


@pytest.mark.parametrize("body", [
    b"", b"OK", b"[1]", b"null", b"\xff\0", b"[" * 1000, b'{"partialSuccess":{}}',
    b'{"partialSuccess":7}', b'{"partialSuccess":{"rejectedSpans":"0","errorMessage":""}}',
    b'{"partialSuccess":{"rejectedSpans":-1,"errorMessage":null}}'], ids=lambda body: body[:60])
def test_any_other_body_is_a_success(body, steps):
    arrivals, warnings = post(steps, lambda _: Answer(body=body))
    assert_each_phase_once(arrivals)
    assert warnings == []


def test_an_endless_answer_is_a_failure(steps):
    _, warnings = post(steps, first(Answer(body=b" " * (5 << 20))))
    assert "did not take some traces" in only(warnings)


def test_the_collectors_text_is_only_text(steps):
    message = "\x1b]0;title\x07 one\ntwo \x9b \u202e %s" + "x" * 100000
    warning = only(post(steps, first(partial(rejectedSpans=1, errorMessage=message)))[1])
    assert r"\x1b]0;title\x07 one\x0atwo \xc2\x9b \xe2\x80\xae %sxxx" in warning
    assert len(warning) < 500


@pytest.mark.parametrize("status", [429, 502, 503, 504])
def test_a_retry_loses_nothing(status, steps):
    arrivals, warnings = post(steps, first(Answer(status)))
    assert arrivals[0].body == arrivals[1].body and warnings == []
    assert_each_phase_once(arrivals[1:])


@pytest.mark.parametrize("status", [301, 400, 401, 408, 413, 500, 501])
def test_no_other_status_is_retried(status, steps):
    arrivals, warnings = post(steps, first(Answer(status, {"Retry-After": 1})))
    assert bodies(arrivals).count(arrivals[0].body) == 1
    assert f"HTTP status {status}" in only(warnings)


def test_retry_after_in_seconds(steps):
    arrivals, warnings = post(steps, first(Answer(429, {"Retry-After": 2})))
    assert arrivals[1].time - arrivals[0].time > 1.99 and warnings == []
    assert_each_phase_once(arrivals[1:])


def test_retry_after_as_a_date(steps):
    date = int(time.time()) + 3
    header = {"Retry-After": email.utils.formatdate(date, usegmt=True)}
    arrivals, warnings = post(steps, first(Answer(503, header)))
    assert arrivals[1].time > date - 0.01 and warnings == []
    assert_each_phase_once(arrivals[1:])


def test_backoff_grows_and_ends(steps):
    useless = ["0", "soon", "-5", "Sun, 06 Nov 1994 08:49:37 GMT"]
    arrivals, warnings = post(steps, lambda number: Answer(
        503, {"Retry-After": useless[number - 1]} if number <= len(useless) else {}))
    assert bodies(arrivals) == [arrivals[0].body] * 6
    for retry, (before, after) in enumerate(zip(arrivals, arrivals[1:])):
        assert after.time - before.time > 0.24 * 2 ** retry
    assert "HTTP status 503" in only(warnings)


@pytest.mark.parametrize("pause", [3600, 2 ** 62, "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_pause_does_not_outlast_the_run(pause, steps):
    arrivals, warnings = post(steps, lambda _: Answer(429, {"Retry-After": pause}))
    assert len(arrivals) == 1
    assert "HTTP status 429, and more than 30 seconds to wait" in only(warnings)


def test_pauses_after_the_run_add_up(steps):
    arrivals, warnings = post(steps, first(Answer(429, {"Retry-After": 3}), Answer(),
                                           Answer(429, {"Retry-After": 30})))
    assert len(arrivals) == 3 and "more than 30 seconds" in only(warnings)


def test_the_lines_and_the_other_signal_go_on_during_a_pause(trace):
    def answer(signal, _):
        return Answer(429, {"Retry-After": 3600}) if signal == "traces" else Answer()

    with otlp.receiver(answer=answer) as collector, stepper(trace) as recorder, watching(
            trace, "--json", "--otlp", collector.url) as watch:
        step(recorder)
        await_line(watch, "phase", path="step")
        while not collector.arrivals["traces"]:
            await_line(watch, "interval")
        so_far = len(collector.arrivals["metrics"])
        step(recorder)
        await_line(watch, "phase", path="step")
        wait_until(lambda: len(collector.arrivals["metrics"]) > so_far)
        recorder.communicate()
        assert "HTTP status 429" in only(finish(watch))
    assert len(collector.arrivals["traces"]) == 1

"""Holds OTLP/JSON to the published schema, and receives it on loopback."""
import base64
import collections
import contextlib
import functools
import http.server
import json
import re
import threading
import time

from google.protobuf import descriptor_pb2, json_format, message_factory

from support import BUILD, run

# Releases after the one in package.json leave these files out.
SCHEMA = BUILD / "node/node_modules/@opentelemetry/otlp-grpc-exporter-base/build/protos"
REQUEST = "opentelemetry.proto.collector.{}.v1.Export{}ServiceRequest"
ID_DIGITS = {"traceId": 32, "spanId": 16, "parentSpanId": 16}

Span = collections.namedtuple("Span", "pid message attributes")
Answer = collections.namedtuple("Answer", "status headers body", defaults=[200, {}, b"{}"])
Arrival = collections.namedtuple("Arrival", "time headers body")


@functools.cache
def request_types():
    """Debian has no package of the schema, so it comes from OpenTelemetry's own for Node.js."""
    assert SCHEMA.is_dir(), f"{SCHEMA} is missing: scripts/test installs it"
    signals = {"resourceSpans": "trace", "resourceMetrics": "metrics"}
    compiled = run("protoc-c", "--include_imports", "--descriptor_set_out=/dev/stdout", *(
        f"opentelemetry/proto/collector/{name}/v1/{name}_service.proto"
        for name in signals.values()), cwd=SCHEMA, text=False).stdout
    types = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(compiled).file)
    return {key: types[REQUEST.format(name, name.title())] for key, name in signals.items()}


def as_protobuf_json(members):
    """OTLP differs from protobuf's own JSON: ids are hex, enums numbers, and keys camel case."""
    assert len(dict(members)) == len(members)
    for key, value in members:
        assert "_" not in key
        assert not key.startswith("instrumentationLibrary"), "later schemas do not have it"
        assert key not in ("kind", "code", "aggregationTemporality") or isinstance(value, int)
        if key in ID_DIGITS:
            assert re.fullmatch(f"[0-9a-f]{{{ID_DIGITS[key]}}}", value) and int(value, 16)
    return {key: base64.b64encode(bytes.fromhex(value)).decode() if key in ID_DIGITS else value
            for key, value in members}


def attributes(message):
    values = {each.key: getattr(each.value, each.value.WhichOneof("value"))
              for each in message.attributes}
    assert len(values) == len(message.attributes)
    return values


class Telemetry:
    """`series` has the points of each (pid, metric, attribute's value or None)."""

    def __init__(self, bodies):
        self.spans, self.series, self.resources = [], collections.defaultdict(list), {}
        for body in bodies:
            document = json.loads(body.decode("utf-8"), object_pairs_hook=as_protobuf_json)
            key, = document
            request = json_format.ParseDict(document, request_types()[key]())
            for part in request.ListFields()[0][1]:
                resource = attributes(part.resource)
                self.resources[resource["service.instance.id"]] = resource
                add = self._add_spans if key == "resourceSpans" else self._add_points
                add(resource["process.pid"], part)

    def _add_spans(self, pid, part):
        for scope in part.scope_spans:
            for span in scope.spans:
                assert span.name and 0 < span.start_time_unix_nano <= span.end_time_unix_nano
                self.spans.append(Span(pid, span, attributes(span)))

    def _add_points(self, pid, part):
        for scope in part.scope_metrics:
            for metric in scope.metrics:
                for point in getattr(metric, metric.WhichOneof("data")).data_points:
                    assert point.start_time_unix_nano <= point.time_unix_nano
                    name = next(iter(attributes(point).values()), None)
                    self.series[pid, metric.name, name].append(point)

    def values(self, pid, metric, name=None):
        return [point.as_int for point in self.series[pid, f"heapsake.{metric}", name]]

    def phases(self, pid):
        return [span for span in self.spans
                if span.pid == pid and "heapsake.path" in span.attributes]


def exported(path):
    return Telemetry(path.read_bytes().splitlines())


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((self.path, self.headers["Content-Type"], body))
        arrivals = self.server.arrivals[self.path.rpartition("/")[2]]
        arrivals.append(Arrival(time.time(), self.headers, body))
        answer = self.server.answer(self.path.rpartition("/")[2], len(arrivals))
        self.server.may_answer.wait()
        with contextlib.suppress(ConnectionError):
            self.send_response(answer.status)
            for header in {"Content-Length": len(answer.body), **answer.headers}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def receiver(status=200, answering=True, answer=None):
    """A collector, with `url`, `posts`, each signal's `arrivals`, and the event `may_answer`.

    `answer` gives the Answer for a signal and the number of its request, counted from 1.
    """
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.posts, server.may_answer = [], threading.Event()
        server.arrivals = collections.defaultdict(list)
        server.answer = answer or (lambda *_: Answer(status))
        if answering:
            server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()

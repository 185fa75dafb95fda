"""Only `symbolize --debuginfod` asks a server. Each server here is the test's own, on loopback."""
import contextlib
import http.server
import shutil
import socket
import threading

import pytest
from stripping import StrippedRun, answers, symbolize
from support import heapsake, program, record, run, started, wait_until


def roots(*flags):
    return program("types/roots.c", "-O2", *flags)


@pytest.fixture
def use_server(tmp_path, monkeypatch):
    def use(port):
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / f"cache-{port}"))
        monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    return use


@contextlib.contextmanager
def counting_server(status, body=b""):
    """Gives one answer to every request. Yields its port, and the list of the paths asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_port, asked
        finally:
            server.shutdown()


@contextlib.contextmanager
def debuginfod(folder):
    """elfutils' server, from when it has read the folder. Yields its port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
    on_loopback = program("names/loopback_only.c", "-shared", "-fPIC")
    with started("debuginfod", "-F", "-d", ":memory:", "-p", address[1], "-c", 1, folder,
                 env={"DEBUGINFOD_URLS": "", "LD_PRELOAD": on_loopback}) as process:
        def is_ready():
            assert process.poll() is None, process.communicate()
            with contextlib.suppress(OSError), socket.create_connection(address) as ours:
                ours.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
                metrics = ours.makefile().read().splitlines()
                return {'thread_work_total{role="traverse"} 1', 'thread_busy{role="scan"} 0',
                        'thread_work_pending{role="scan"} 0'} <= set(metrics)
        wait_until(is_ready)
        yield address[1]


def test_a_real_server_gives_the_debug_file_the_binary_and_dwzs_file(tmp_path, use_server):
    server, served = StrippedRun(roots(), tmp_path), tmp_path / "served"
    served.mkdir()
    server.strip(served / "stripped")
    run("objcopy", "--only-keep-debug", server.whole, served / "debug")
    twin = shutil.copy(served / "debug", tmp_path / "twin")
    run("dwz", "-m", served / "shared", "-M", "/nowhere/shared", served / "debug", twin)
    server.binary.unlink()
    with debuginfod(served) as port:
        use_server(port)
        named, text = symbolize(server.trace, "--debuginfod")
    assert answers(named) == server.ideal and "server:" not in text
    # Without the option, the client's cache is not read either.
    assert "Nothing was added" in symbolize(server.trace)[1]


def test_no_other_command_asks(tmp_path, use_server, trace):
    with counting_server(404) as (port, asked):
        use_server(port)
        server = StrippedRun(roots(), tmp_path)  # which also reads a trace that has no names
        # The macro makes this build the test's own, since it deletes the .dwo file.
        compiled = roots("-gsplit-dwarf", f"-DFOR={tmp_path}")
        split = shutil.copy(compiled, tmp_path)
        only_linked = shutil.copy(roots(), tmp_path / "linked")
        twin = shutil.copy(roots(), tmp_path / "twin")
        run("dwz", "-m", "shared", only_linked, twin, cwd=tmp_path)
        for path in tmp_path / "shared", *compiled.parent.glob("*.dwo"):
            path.unlink()
        for binary in split, only_linked, server.binary:
            record(trace, binary)
        for arguments in ("symbolize -o named", "pack -o packed", "export --format pprof -o out",
                          "report --html page", "check --no-leaks", "policy", "watch"):
            heapsake(*arguments.split(), tmp_path / "bare.trace", cwd=tmp_path, status=None)
        assert not asked

        symbolize(trace, "--debuginfod")
        assert f"/buildid/{server.id}/debuginfo" in asked
        assert f"/buildid/{server.id}/executable" not in asked


def test_a_servers_wrong_file_gives_no_name(tmp_path, use_server):
    server = StrippedRun(roots(), tmp_path)
    with counting_server(200, roots("-O1").read_bytes()) as (port, asked):
        use_server(port)
        _, text = symbolize(server.trace, "--debuginfod")
    assert asked and "Nothing was added" in text and server.id in text


def test_a_server_that_fails_or_is_not_set_is_reported(tmp_path, use_server, trace):
    run("strip", roots(), "-o", tmp_path / "server")
    record(trace, tmp_path / "server")
    arguments = "symbolize", trace, "--debuginfod", "--debug-dir", tmp_path, "-o", trace
    assert "set DEBUGINFOD_URLS" in heapsake(*arguments, status=2).stderr
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        use_server(deaf.getsockname()[1])
        assert "DEBUGINFOD_URLS failed: Connection refused" in heapsake(*arguments).stderr

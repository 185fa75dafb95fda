"""The viewer answers only its own user, and the offline page holds what the server would say."""
import socket
import urllib.parse
from pathlib import Path

import pytest
from support import SOURCE, heapsake
from viewer import embedded, fetch, serving, view

pytestmark = pytest.mark.sanitized

TRACE = SOURCE / "tests" / "traces" / "version-1.trace"
LISTENING = "0A"  # a state in /proc/net/tcp


@pytest.fixture(scope="module")
def url():
    with serving(TRACE) as address:
        yield address


def test_it_listens_on_loopback_alone(url):
    port = f":{urllib.parse.urlsplit(url).port:04X}"
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6")]
    rows = [line.split() for table in tables if table.exists()
            for line in table.read_text().splitlines()[1:]]
    # Another program's connection, from another address, may have the same port.
    addresses = {row[1] for row in rows if row[3] == LISTENING}
    assert {address for address in addresses if address.endswith(port)} == {f"0100007F{port}"}


def test_the_token_is_needed_and_is_new_each_time(url):
    origin, token, _ = url.rsplit("/", 2)
    assert len(token) == 32
    for path in "/", "/view", f"/{token[:-1]}/", f"/{token[::-1]}/view", f"/x/{token}/":
        assert fetch(origin + path) == (403, "Use the whole URL that `heapsake view` printed. "
                                             "It is a new one each time the server starts.\n")
    assert [fetch(origin + path)[0] for path in (f"/{token}/", f"/{token}0/", f"/{token}/x")] == [
        200, 404, 404]
    with serving(TRACE) as other:
        assert token not in other


@pytest.mark.parametrize("host, status", [
    ("127.0.0.1", 200), ("LocalHost:8080", 200), ("site.invalid", 403), ("", 403),
    ("localhost.invalid:80", 403), ("127.0.0.1.invalid", 403), ("[::1]:8080", 200),
    ("[::1]", 200), ("[::1].invalid", 403), ("[::2]", 403), ("[::1", 403)])
def test_the_host_header(url, host, status):
    assert fetch(url, headers={"Host": host})[0] == status


def test_other_requests(url):
    assert fetch(url, method="DELETE")[0] == 405
    assert view(url, {"colour": "red"}, status=400) == {"error": "colour is no filter"}
    assert view(url, {"owner": b"\xff"}, status=400) == {"error": 'the trace has no owner "\\xff"'}
    assert view(url, {"under": b"\xff"})["filter"] == [["under", "\\xff"]]
    past_the_end = view(url, {"window": "999h.."})
    assert past_the_end["timeline"]["start_ns"] == view(url)["timeline"]["end_ns"]


def test_the_port():
    # Until it listens, this socket keeps the port from all but a server that asks for it by number.
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        with serving(TRACE, "--port", port) as address:
            assert urllib.parse.urlsplit(address).port == port
        holder.listen()
        assert f"cannot listen on port {port}: Address already in use" in heapsake(
            "view", TRACE, "--port", port, status=2).stderr
    assert "up to 65535" in heapsake("view", TRACE, "--port", 65536, status=2).stderr


def test_the_file_has_a_view_of_each_phase_owner_and_process(url, tmp_path):
    assert heapsake("report", TRACE, "--html", tmp_path / "page.html").stdout == ""
    page = (tmp_path / "page.html").read_text()
    run, views = embedded(page, "run"), embedded(page, "views")
    assert run == embedded(fetch(url)[1], "run")
    assert (views["served"], views["left_out"]) == (False, 0)
    built_in = {tuple(map(tuple, each["filter"])): each for each in views["views"]}
    for process in run["processes"]:
        wanted = [("process", str(process["pid"])),
                  *(("in-phase", phase["path"]) for phase in process["phases"]),
                  *(("owner", owner) for owner in process["owners"])]
        for term in wanted:
            assert built_in[(term,)] == view(url, [term])


def test_a_failure_leaves_an_earlier_page_whole(tmp_path):
    page = tmp_path / "page.html"
    page.write_text("earlier")
    for arguments, complaint in [([tmp_path / "missing"], "cannot open"),
                                 ([page], "the trace itself"),
                                 ([TRACE, "--size=1"], "--html takes no filter")]:
        assert complaint in heapsake("report", *arguments, "--html", page, status=2).stderr
        assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]

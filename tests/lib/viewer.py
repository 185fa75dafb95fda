"""Starts `heapsake view`, and asks it for views."""
import contextlib
import json
import select
import signal
import socket
import socketserver
import threading
import urllib.error
import urllib.parse
import urllib.request

from support import HEAPSAKE, TIMEOUT_SECONDS, started

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextlib.contextmanager
def serving(trace, *options):
    """Gives the page's URL. The server must then end well on an interrupt."""
    with started(HEAPSAKE, "view", trace, *options) as server:
        line = server.stdout.readline()
        assert line, server.stderr.read()
        yield line.split()[-1]
        server.send_signal(signal.SIGINT)
        assert (server.communicate(timeout=TIMEOUT_SECONDS), server.returncode) == (("", ""), 0)


@contextlib.contextmanager
def forwarding(url):
    """Gives the URL at the far end of a tunnel such as `ssh -L`: another port, and another name."""
    near = urllib.parse.urlsplit(url)

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(ConnectionError), socket.create_connection(
                    (near.hostname, near.port)) as server:
                other_end = {self.request: server, server: self.request}
                while data := (ready := select.select(other_end, [], [])[0][0]).recv(1 << 16):
                    other_end[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as tunnel:
        tunnel.daemon_threads = True
        threading.Thread(target=tunnel.serve_forever, args=[0.05], daemon=True).start()
        yield near._replace(netloc=f"localhost:{tunnel.server_address[1]}").geturl()
        tunnel.shutdown()


def fetch(url, **options):
    """The status and the body."""
    try:
        with DIRECT.open(urllib.request.Request(url, **options), timeout=TIMEOUT_SECONDS) as answer:
            return answer.status, answer.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def view(url, terms=(), status=200):
    found, body = fetch(f"{url}view?{urllib.parse.urlencode(terms)}")
    assert found == status, body
    return json.loads(body)


def embedded(page, name):
    """One of the JSON documents in a page."""
    return json.loads(page.split(f'id="{name}">')[1].split("</script>")[0])

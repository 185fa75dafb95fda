"""Starts `heapsake view`, and asks it for views."""
import contextlib
import json
import signal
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

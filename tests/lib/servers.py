"""Real servers on sockets in a folder of their own, and clients that check every answer."""
import contextlib
import socket
import threading
from pathlib import Path

from support import started, wait_until


def connect(path):
    """A stream on a Unix socket, once something listens there."""
    client = socket.socket(socket.AF_UNIX)
    wait_until(lambda: client.connect_ex(str(path)) == 0)
    with client:
        return client.makefile("rwb")


def ask_redis(stream, *words):
    """Returns a status or a number with its sign, or else the bytes of a string."""
    stream.write(" ".join(map(str, words)).encode() + b"\r\n")
    stream.flush()
    line = stream.readline().strip()
    return stream.read(int(line[1:]) + 2)[:-2] if line.startswith(b"$") else line


def redis_options(folder):
    return ["--port", 0, "--unixsocket", Path(folder) / "socket", "--dir", folder, "--save", ""]


def use_redis(stream, number):
    value = f"value{number}" * (number % 40 + 1)
    assert ask_redis(stream, "set", number % 1000, value) == b"+OK"
    assert ask_redis(stream, "get", number % 1000) == value.encode()


@contextlib.contextmanager
def nginx(folder, user="root", wrapper=(), **options):
    """Runs nginx with one worker. Its pid is in folder/pid, and its complaints in folder/errors."""
    (folder / "nginx.conf").write_text(f"""
        daemon off; {f'user {user};' if user else ''} pid {folder}/pid; error_log {folder}/errors;
        events {{}}
        http {{ access_log off; keepalive_requests 1000000000;
                {' '.join(f'{kind}_temp_path {folder}/{kind};'
                          for kind in ('client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'))}
                server {{ listen unix:{folder}/socket; return 200 "$arg_n\\n"; }} }}""")
    with started(*wrapper, "/usr/sbin/nginx", "-e", folder / "errors", "-c", folder / "nginx.conf",
                 **options) as process:
        with connect(folder / "socket") as stream:
            use_nginx(stream, 0)
        yield process


def use_nginx(stream, number):
    stream.write(f"GET /?n={number} HTTP/1.1\r\nHost: test\r\n\r\n".encode())
    stream.flush()
    assert stream.readline() == b"HTTP/1.1 200 OK\r\n"
    while stream.readline().strip():
        pass
    assert stream.readline() == f"{number}\n".encode()


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@contextlib.contextmanager
def under_load(use):
    """Calls `use` with 1, 2, 3 and so on, on another thread, until the block ends."""
    ending, failures = threading.Event(), []

    def work():
        number = 0
        try:
            while not ending.is_set():
                use(number := number + 1)
        except Exception as failure:
            failures.append(failure)
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ending.set()
    thread.join(60)
    assert not failures and not thread.is_alive()

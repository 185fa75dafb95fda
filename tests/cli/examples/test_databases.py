"""What redis and sqlite3 keep of data that was deleted."""
import contextlib
import json
import os
import re
import socket
from pathlib import Path

import pytest

from explaining import explained, of_kind
from guides import Reader
from outside import ctl, dialogue, hits, recording, the_process
from support import SOURCE, checkpoint, heapsake, only, run, started, wait_until


class Client(contextlib.AbstractContextManager):
    """A connection to redis, for commands whose reply is a line or a string."""

    def __init__(self):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect("redis.sock")
            self.stream = connection.makefile("rwb")

    def send(self, *words):
        self.stream.write(b"*%d\r\n" % len(words) + b"".join(
            b"$%d\r\n%s\r\n" % (len(word), word.encode()) for word in words))
        self.stream.flush()
        reply = self.stream.readline().decode().strip()
        return self.stream.read(int(reply[1:]) + 2).decode()[:-2] if reply[:1] == "$" else reply

    def __exit__(self, *failure):
        self.stream.close()


def await_no_client(pid):
    """Returns once redis has freed its clients. To ask it would add to its slow log."""
    process = Path(f"/proc/{pid}")
    wait_until(lambda: sum(link.is_socket() for link in (process / "fd").iterdir()) <= 1)
    wait_until(lambda: "(sleeping)" in (process / "status").read_text())


def await_start(redis):
    assert any("ready to accept" in line.lower() for line in redis.stdout)


def redis_version():
    return int(re.search(r" v=(\d+)", run("redis-server", "--version").stdout)[1])


@pytest.mark.parametrize("sizes", [[100], [1100], [40, 200, 600, 1100, 5000]], ids=str)
def test_what_redis_calls_fragmentation_is_our_pinned_bytes(trace, tmp_path, monkeypatch, sizes):
    monkeypatch.chdir(tmp_path)
    keys = 40_000_000 * len(sizes) // sum(size + 60 for size in sizes)
    with started(*recording(trace, "--scan"), "redis-server", "--port", "0", "--unixsocket",
                 "redis.sock", "--save", "") as redis:
        await_start(redis)
        with Client() as client:
            client.send(
                "EVAL", f"for i = 1, {keys} do "
                "redis.call('SET', 'key:' .. i, string.rep('x', ARGV[i % #ARGV + 1])) "
                "end return 1", "0", *map(str, sizes))
            client.send(
                "EVAL", f"for i = 1, {keys} do "
                "if math.random() < 0.9 then redis.call('DEL', 'key:' .. i) end "
                "end return 1", "0")

            def info(name):
                everything = client.send("INFO", "everything")
                return int(re.search(rf"^{name}:(\d+)", everything, re.MULTILINE)[1])

            # Redis reads its allocator's figures ten times a second.
            wait_until(lambda: info("allocator_allocated") < 1.2 * info("used_memory") + (2 << 20))
            ctl(trace, "checkpoint", "deleted")
            theirs = info("allocator_frag_bytes")
            client.send("SHUTDOWN")
        redis.wait()
    resident = checkpoint(the_process(trace), "deleted")["resident"]
    assert theirs > 10 << 20 and resident["pinned_bytes"] == pytest.approx(theirs, rel=0.05)
    assert resident["unexplained_bytes"] < 0.02 * resident["total_bytes"]
    assert of_kind(explained(trace), "fragmentation")


def test_the_slow_log_of_redis(trace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The path of a socket must be short.
    with started(*recording(trace, "--sentinel", "payload=MARKED:"), "redis-server", "--port", "0",
                 "--unixsocket", "redis.sock", "--save", "",
                 "--slowlog-log-slower-than", "0") as redis:
        await_start(redis)
        with Client() as client:
            for number in range(1000):
                assert client.send("SET", f"key:{number}", f"MARKED:{number:01017}") == "+OK"
            ctl(trace, "checkpoint", "filled", "--process", "redis-server")
            assert client.send("FLUSHALL") == "+OK"
        pid = the_process(trace)["pid"]
        await_no_client(pid)
        ctl(trace, "checkpoint", "flushed")
        with Client() as client:
            assert client.send("SLOWLOG", "RESET") == "+OK"
        await_no_client(pid)
        ctl(trace, "checkpoint", "reset")
        with Client() as client:
            assert client.send("SET", "key", "-" * 1024) == "+OK"
            assert client.send("GET", "key") == "-" * 1024
            ctl(trace, "checkpoint", "reused")
            assert client.send("SHUTDOWN") == ""
        assert redis.wait() == 0

    process = the_process(trace)
    assert process["complete"] and process["allocator"] == "jemalloc"
    assert hits(process, "filled")["live"] >= 1128
    # Redis 8 keeps its query buffer for the next client, with the last value still in it.
    buffers = 1 if redis_version() >= 8 else 0
    assert [hits(process, name)["live"] for name in ("flushed", "reset", "reused")] == [
        127 + buffers, buffers, 0]
    why = heapsake("why", trace, "--json", "--sentinel", "payload", "--checkpoint", "flushed")
    chains = only(json.loads(why.stdout)["processes"])["chains"]
    if buffers:
        buffer = only([chain for chain in chains if chain["root"]["kind"] == "thread_local"])
        assert buffer["count"] == 1 and "readQueryFromClient" in makers(buffer["steps"][0])
        chains.remove(buffer)
    # In redis 8 the log's newest node comes from another stack, so its two ends are two shapes.
    assert sorted(chain["count"] for chain in chains) == ([63, 64] if buffers else [127])
    for chain in chains:
        assert chain["root"]["name"] == "server"
        assert ("initServer" if buffers else "slowlogInit") in makers(chain["steps"][0])
        assert "slowlogCreateEntry" in makers(chain["steps"][-1])


def makers(step):
    return [frame["function"] for frame in step["frames"]]


def test_the_walk_through(tmp_path):
    if redis_version() >= 8:
        pytest.skip("the page shows redis 7, and redis 8 keeps one more copy")
    reader = Reader(SOURCE / "docs" / "unmodified-programs.md", tmp_path)
    with reader.start() as redis:
        await_start(redis)
        pid = int(Path(f"/proc/{redis.pid}/task/{redis.pid}/children").read_text())
        while "SHUTDOWN" not in reader.next_command():
            reader.run()
            await_no_client(pid)
        reader.run()
        assert redis.wait() == 0
    reader.run_until()


# The marker is put together by the query, so that no statement's text is a hit.
STATEMENTS = {
    "filled": "CREATE TABLE t (id INTEGER PRIMARY KEY, secret TEXT); "
              "INSERT INTO t SELECT value, printf('%s%s%0100d', 'pay', 'load', value) "
              "FROM generate_series(1, 1000);",
    "deleted": "DELETE FROM t;",
    "vacuumed": "VACUUM;",
}


def test_the_free_pages_of_sqlite(trace):
    with dialogue(*recording(trace, "--sentinel", "payload=payload"), "sqlite3", "-batch", "-init",
                  os.devnull, ":memory:") as talk:
        assert talk.say("PRAGMA secure_delete = off;") == "0"
        for name, statements in STATEMENTS.items():
            talk.say(f"{statements} SELECT count(*) FROM t;")
            ctl(trace, "checkpoint", name)
    assert talk.answers == ["0", "1000", "0", "0"]
    process = the_process(trace)
    filled, deleted, vacuumed = (hits(process, name) for name in STATEMENTS)
    assert deleted["live"] == filled["live"] >= 1000 and deleted["unreachable"] == 0
    assert vacuumed["live"] == 0

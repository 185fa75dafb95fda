"""A real stripped server gets its lines, types and members afterwards."""
from heaps import ask
from outside import ctl, recording
from stripped_redis import stripped_redis
from stripping import symbolize
from support import heapsake, only, run, started, wait_until

FILL = "for i = 1, 5000 do redis.call('SET', 'key:' .. i, string.rep('x', 100)) end"


def test_why_and_diff_show_the_members_that_grow(trace, tmp_path):
    binary, debug_folder = stripped_redis()
    client = "redis-cli", "-s", "redis.sock"
    with started(*recording(trace, "--scan"), binary, "--port", "0", "--unixsocket", "redis.sock",
                 "--save", "", cwd=tmp_path) as redis:
        wait_until(lambda: run(*client, "PING", cwd=tmp_path, status=None).stdout == "PONG\n")
        ctl(trace, "checkpoint", "before")
        run(*client, "EVAL", FILL, "0", cwd=tmp_path)
        ctl(trace, "checkpoint", "after")
        run(*client, "SHUTDOWN", cwd=tmp_path)
        redis.wait()
    unnamed = heapsake("diff", trace).stdout
    assert "ht_table" not in unnamed and "To name the frames of redis-server" in unnamed

    named, _ = symbolize(trace, "--debug-dir", debug_folder)
    growth = heapsake("diff", named).stdout
    assert "struct dict::ht_table[·]" in growth.partition("New, by member\n")[2].splitlines()[0]
    assert "dictAddRaw at dict.c:" in growth and "To name" not in growth
    answer = ask("why", named, "--checkpoint", "after", "--type", "dictEntry", "--top", "1")
    chain = only(answer["chains"])
    assert (chain["root"]["name"], chain["root"]["type"]) == ("server", "struct redisServer")
    assert [(step["member"], step["type"]) for step in chain["steps"][:2]] == [
        ("db", "array of struct redisDb"), ("[0].dict", "struct dict")]

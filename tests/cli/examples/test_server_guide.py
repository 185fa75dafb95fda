"""The guide that takes a running, stripped redis from `attach` to the member that grows."""
import os
import re
import shutil
import signal

import servers
from attaching import NEEDS_X86_64
from guides import check_shown, commands_of
from stripped_redis import stripped_redis
from support import BUILD, SOURCE, run, started

pytestmark = NEEDS_X86_64


def test_the_guide(open_folder):
    binary, debug_folder = stripped_redis()
    shutil.copy(binary, open_folder)
    shell = {"cwd": open_folder, "env": {"PATH": f"{BUILD}:{os.environ['PATH']}"}}
    on_the_server, after = (SOURCE / "docs" / "guides/server.md").read_text().split("Press Ctrl-C")

    def follow(steps):
        outputs = [run("sh", "-c", command, **shell).stdout for command, _ in steps]
        for (_, shown), output in zip(steps, outputs):
            check_shown(shown, output)
        return outputs

    (start, _), (attach_command, announcement), *while_attached = commands_of(on_the_server)
    with started("sh", "-c", "exec " + start.removesuffix("&"), **shell), \
            servers.connect(open_folder / "redis.sock") as redis:
        assert servers.ask_redis(redis, "ping") == b"+PONG"
        with started("sh", "-c", "exec " + attach_command, **shell) as attach:
            check_shown(announcement, attach.stderr.readline())
            follow(while_attached)
            attach.send_signal(signal.SIGINT)
            assert attach.wait() == 0
        logged = int(servers.ask_redis(redis, "slowlog", "len")[1:])
        (open_folder / "debug").symlink_to(debug_folder)
        unnamed, _, named, _, _ = follow(commands_of(after))

    assert "server.slowlog" not in unnamed
    # Of each SET, the log has a node, an entry, its arguments with three objects, and two strings.
    blocks = int(re.search(r"([\d,]+) blocks  server.slowlog.head", named)[1].replace(",", ""))
    assert logged > 50000 and 8 * 50000 <= blocks <= 8 * logged

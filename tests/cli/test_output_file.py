"""A command's output takes the place of an earlier file, and only once it is whole."""
import signal
import subprocess

from support import HEAPSAKE, started


def test_an_interrupted_export_leaves_nothing(tmp_path):
    with started(HEAPSAKE, "export", "-", "--format", "csv", "-o", tmp_path / "output",
                 stdin=subprocess.PIPE, text=False) as process:
        # More than a pipe holds, so it has begun to read once this returns.
        process.stdin.write(bytes(200000))
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []

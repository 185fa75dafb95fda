"""Fixtures that every end-to-end test can ask for. The plain helpers are in tests/lib."""
import os
import signal
import sys
import tempfile
from pathlib import Path

import pytest

LIBRARY = Path(__file__).resolve().parents[1] / "lib"
MARKERS = {
    "quick": "scripts/test --quick runs it",
    "newest": "scripts/test-newest repeats it on Debian unstable's glibc and allocators",
    "sanitized": "scripts/test-sanitized repeats it with the analyzer under ASan and UBSan",
}

sys.path.insert(0, str(LIBRARY))
pytest.register_assert_rewrite(*(path.stem for path in LIBRARY.glob("*.py")))

import support  # noqa: E402 (its asserts are rewritten only if it is imported after that call)


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    if not (support.BUILD / "config.h").is_file():
        raise pytest.UsageError(
            f"{support.BUILD} is not a build folder: set HEAPSAKE_BUILD_DIR, or run `make check`")
    # Under nohup or in the background these are ignored, and the programs that tests start would
    # inherit that. A handler is not inherited.
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_generate_tests(metafunc):
    """Runs a test that takes `allocator` once for each allocator."""
    if "allocator" in metafunc.fixturenames:
        metafunc.parametrize("allocator", support.allocators(), scope="session")


@pytest.fixture
def trace(tmp_path):
    """A path for a trace, in an empty folder."""
    return tmp_path / "run.trace"


@pytest.fixture
def open_folder():
    """A folder that any user can write in, and so also in what a command makes there."""
    mask = os.umask(0)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)
    os.umask(mask)


@pytest.fixture
def disk_folder():
    """A folder in the build tree: the usual one for temporary files may be in memory."""
    with tempfile.TemporaryDirectory(dir=support.BUILD) as folder:
        yield Path(folder)

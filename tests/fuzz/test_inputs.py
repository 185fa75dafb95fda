"""Each seed, and each input that once found a fault, passes through its target."""
import os
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).resolve().parent
INPUTS = [(path.parent.name, path) for path in sorted(HERE.glob("inputs/*/*"))] + [
    (target, path)
    for target, pattern in [("trace", "traces/*.trace"), ("policy", "policies/*.json"),
                            ("suppressions", "policies/*.supp"), ("results", "results/*.jsonl")]
    for path in sorted(HERE.parent.glob(pattern))]


@pytest.mark.parametrize("target, path", INPUTS,
                         ids=[f"{target}/{path.name}" for target, path in INPUTS])
def test_an_input_passes(target, path, tmp_path):
    fuzzer = Path(os.environ["HEAPSAKE_COMMAND"]).parent / "tests" / "fuzz" / target
    finished = subprocess.run([fuzzer, "-timeout=20", "-malloc_limit_mb=256", path], cwd=tmp_path,
                              env={**os.environ, "HEAPSAKE_FUZZ_ALL": "1"}, capture_output=True,
                              text=True, errors="replace")
    assert finished.returncode == 0 and f"Executed {path}" in finished.stderr, finished.stderr

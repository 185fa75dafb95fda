"""The analyzer's memory depends on the blocks that are live, and not on the number of events."""
import pytest
from hazards import build, made_by, preloaded
from support import HEAPSAKE, only, peak_rss, record, report, run

# Enough that even the shorter trace fills the reader's buffer of 2 MiB.
ROUNDS = 80000


@pytest.mark.parametrize("launcher", [True, False], ids=["file", "folder"])
def test_ten_times_the_events_take_no_more_memory(launcher, tmp_path):
    peaks = []
    for rounds in ROUNDS, 10 * ROUNDS:
        trace, command = tmp_path / f"{rounds}.trace", [build("endless.c"), rounds]
        if launcher:
            record(trace, *command)
        else:
            run(*command, env=preloaded(trace))
        assert made_by(only(report(trace)["processes"]), "work")[0] == 2 * (1 + 3 * rounds)
        peaks.append(peak_rss(HEAPSAKE, "check", "--max-peak", "1MB", trace))
    # The longer run has ten million events more, so this is a fifth of a byte for each.
    assert peaks[1] - peaks[0] < 2 << 20

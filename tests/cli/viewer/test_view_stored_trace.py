"""The viewer gives a stored trace the figures that its report has."""
import pytest

from support import SOURCE, report
from viewer import serving, view

pytestmark = pytest.mark.quick

TRACE = SOURCE / "tests" / "traces" / "version-1.trace"


def test_the_view_of_each_process_has_its_totals():
    parent, child = report(TRACE)["processes"]
    with serving(TRACE) as url:
        for process in parent, child:
            totals = view(url, {"process": process["pid"]})["totals"]
            assert totals["bytes_at_peak"] == process["totals"]["peak_bytes"] > 0
            for figure in "allocations", "allocated_bytes", "unfreed_bytes":
                assert totals[figure] == process["totals"][figure]

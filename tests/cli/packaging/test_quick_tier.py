"""`scripts/test --quick` runs something of every area. test_help.py gives it every command."""
import re

import pytest

from support import SOURCE

pytestmark = pytest.mark.quick

AREAS = sorted({path.parent for path in (SOURCE / "tests" / "cli").glob("*/test_*.py")})
MARK = re.compile(r"^(@|pytestmark = .*)pytest\.mark\.quick\b", re.MULTILINE)


@pytest.mark.parametrize("area", AREAS, ids=lambda area: area.name)
def test_an_area_has_a_quick_test(area):
    assert any(MARK.search(path.read_text()) for path in area.glob("test_*.py")), (
        f"put @pytest.mark.quick on a test in {area} that takes about a second or less")

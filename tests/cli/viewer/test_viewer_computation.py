"""The page's arithmetic against a model, and its rounding against units.c; see tests/browser."""
import ctypes
import json
import random

import pytest

from node_cases import assert_passed, case_names, run_cases
from support import SOURCE, heapsake, program
from viewer import embedded

CASES = case_names("computation.js")


class Words(ctypes.Structure):
    _fields_ = [("text", ctypes.c_char * 64)]


def hard_numbers():
    """Ties, the points where the digits or the unit change, their neighbours, and random ones."""
    chance = random.Random(1)
    units = [1024**power for power in range(7)] + [1000**power for power in range(1, 4)]
    multiples = [9.995, 99.95, 999.5, 1000, 1023.5, 1024, *(n / 8 for n in range(8, 1000)),
                 *(chance.randrange(100, 1024) + 0.5 for _ in range(50)),
                 *(chance.randrange(100, 1000) / 100 + 0.005 for _ in range(50))]
    numbers = {round(unit * multiple) + step
               for unit in units for multiple in multiples for step in (-1, 0, 1)}
    numbers |= {chance.getrandbits(chance.randint(1, 64)) for _ in range(5000)}
    return sorted(number for number in numbers | {2**64 - 1} if number < 2**64)


@pytest.fixture(scope="module", name="errors")
def run_script(tmp_path_factory):
    folder = tmp_path_factory.mktemp("computation")
    heapsake("report", SOURCE / "tests/traces/version-1.trace", "--html", folder / "page.html")
    units = ctypes.CDLL(program(SOURCE / "analyzer/base/units.c", "-shared", "-fPIC", "-lm",
                                f"-I{SOURCE}/analyzer"))
    functions = units.human_bytes, units.human_time, units.human_many
    for function in functions:
        function.restype = Words
    extra = (), (), (b"process",)
    worded = [[number, *(function(ctypes.c_uint64(number), *arguments).text.decode()
                         for function, arguments in zip(functions, extra))]
              for number in hard_numbers()]
    tables = embedded((folder / "page.html").read_text(), "run")["format"]
    (folder / "given.json").write_text(json.dumps({"format": tables, "worded": worded}))
    return run_cases("computation.js", CASES, folder / "given.json")


@pytest.mark.parametrize("case", CASES)
def test_computation(errors, case):
    assert_passed(errors, case)

"""`--wiped` does not pass because the shim zeroed the evidence, and names the block's site."""
import json

import pytest
from gate import FAIL, NO_VERDICT, PASS, check
from support import heapsake, only, record
from verdicts import SYSTEMS, build


def judged(status, case, system="glibc", size=200, at=100):
    return only(check(status, "--wiped", "marker", "--", build("residue.c", system), case,
                      env={"SIZE": size, "AT": at})["rules"])


def freed_by(found):
    return [(site["frames"][0]["function"], site["count"]) for site in found["freed_sites"]]


@pytest.mark.parametrize("system", SYSTEMS)
def test_residue_names_its_site(system):
    assert freed_by(judged(FAIL, "left", system)) == [("read_password", 1)]
    judged(PASS, "wiped", system)


@pytest.mark.parametrize("system", SYSTEMS)
def test_erased_residue_is_no_pass(system):
    rule = judged(NO_VERDICT, "reused", system)
    assert (rule["erased"], freed_by(rule)) == (1, [("read_password", 1)])


@pytest.mark.parametrize("size, at", [(200, 176), (10000, 4090), (100000, 99000),
                                      (3 << 20, 2 << 20)])
def test_in_a_block_of_any_size(size, at):
    assert judged(NO_VERDICT, "reused", size=size, at=at)["erased"] == 1


def test_the_words_and_the_other_rules(trace):
    record(trace, build("residue.c"), "reused", env={"SIZE": 200, "AT": 100})
    for text in (heapsake("check", "--wiped", "marker", trace, status=NO_VERDICT).stdout,
                 heapsake("why", trace, "--sentinel", "marker").stdout):
        assert "zeroed" in text and "read_password" in text.split("when they were freed")[1]
    why = json.loads(heapsake("why", trace, "--sentinel", "marker", "--json").stdout)
    assert freed_by(only(why["processes"])["sentinel"]) == [("read_password", 1)]
    assert check(PASS, "--absent", "marker", trace)["warnings"] == []

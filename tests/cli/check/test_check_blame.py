"""The stacks and chains that `check` shows for a broken rule are those behind its figure."""
import pytest
from gate import FAIL, blamed, build, check, leaks_program, mishap, policy, service, trace_of
from support import heapsake, only

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]

START = [("make_secret", 64), ("start", 40), ("start", 16)]


def broken(rules, trace=None):
    return only(check(FAIL, *policy(rules), trace or service())["rules"])


def in_round(rules):
    return {"phases": {"round": rules}}


@pytest.mark.parametrize("rules, sites", [
    ({"max": {"peak_bytes": 0}}, [("parse", 5000), ("remember", 1000), *START]),
    ({"max": {"allocated_bytes": 0}}, [("parse", 11000), ("remember", 1500), *START]),
    ({"max": {"unfreed_bytes": 0}}, [("start", 16)]),
    ({"owners": {"log": {"max": {"peak_bytes": 0}}}}, [("remember", 1500)]),
    ({"owners": {"cache": {"max": {"allocations": 0}}}}, START),
    (in_round({"max": {"retained_bytes": 0}}), [("remember", 900)]),
    (in_round({"max": {"start_bytes": 0}}), [("remember", 1300), *START]),
    (in_round({"max": {"end_bytes": 0}}), [("remember", 1500), *START]),
    (in_round({"max": {"allocated_bytes": 0}}), [("parse", 5000), ("remember", 300)]),
    (in_round({"warmup": 3, "max": {"peak_bytes": 0}}),
     [("parse", 2000), ("remember", 1300), *START]),
    (in_round({"owners": {"scratch": {"max": {"peak_bytes": 0}}}}), [("parse", 5000)]),
    (in_round({"max_growth": {"end_bytes": 0}}), [("remember", 300)]),
    (in_round({"max_growth": {"peak_bytes": 0}}), [("parse", 5000), ("remember", 1000), *START]),
    ({"checkpoints": {"full": {"max": {"live_bytes": 0}}}}, [("remember", 1500), *START]),
], ids=str)
def test_the_sites_behind_a_figure(rules, sites):
    assert blamed(broken(rules)) == sites


def test_each_of_several_rules_gets_its_own_sites():
    rules = check(FAIL, "--max-retained", "round=0", "--max-peak", "0", "--no-leaks",
                  "--max-retained", "round=1", service())["rules"]
    assert [blamed(rule)[:1] for rule in rules] == [
        [("remember", 900)], [("parse", 5000)], [], [("remember", 900)]]


def test_the_sites_are_of_the_process_that_broke_the_rule():
    rule = only(check(FAIL, "--max-peak", "0", mishap("child_failing"))["rules"])
    assert blamed(rule) == [("work", 1000)]


def test_a_leaked_structure_is_laid_at_its_head():
    rule = broken({"no_leaks": True}, trace_of(leaks_program(), "name", "list", "library"))
    assert blamed(rule) == [("vendor_open", 300), ("copy_name", 100), ("make_head", 48)]


def chains(rule):
    return [(chain["root"]["name"], *(step["size"] for step in chain["steps"]))
            for chain in rule["chains"]]


@pytest.mark.parametrize("case, where, expected", [
    ("good", "full", ("cache", 40, 64)),
    ("good", "full:cache", ("cache", 40, 64)),
    ("keeping", "cleared", ("index", 16, 64)),
])
def test_the_chain_that_holds_a_sentinel(case, where, expected):
    rule = only(check(FAIL, "--absent", f"marker@{where}", service(case))["rules"])
    assert chains(rule) == [expected]


def test_the_chains_under_a_root_and_an_owner():
    def under(roots):
        return {"checkpoints": {"full": {"roots": roots}}}

    nothing = {"max": {"reachable_bytes": 0}}
    assert chains(broken(under({"index": nothing}))) == [("index", 16, 900), ("index", 16)]
    assert chains(broken(under({"index": {"owners": {"log": nothing}}}))) == [("index", 16, 900)]

    both = policy(under({"index": nothing, "cache": nothing}))
    assert chains(check(FAIL, *both, service())["rules"][1]) == []
    assert "Check this rule alone" in heapsake("check", *both, service(), status=FAIL).stdout


def test_the_chains_of_what_is_unreachable():
    rule = broken({"checkpoints": {"exit": {"max": {"unreachable_bytes": 0}}}}, mishap("leaking"))
    assert chains(rule) == [(None, 77)]


def test_where_a_hit_outside_the_heap_is():
    trace = trace_of(build("places"), "in_static")
    text = heapsake("check", "--absent", "marker@now", trace, status=FAIL).stdout
    assert "1 hit in global bytes" in text


def test_a_pipe_gets_its_verdict_though_it_cannot_be_read_again():
    finished = heapsake("check", "--max-peak", "6119", "/dev/stdin", status=FAIL, text=False,
                        input=service().read_bytes())
    assert b"6,120 bytes" in finished.stdout

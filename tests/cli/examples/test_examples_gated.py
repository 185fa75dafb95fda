"""The snapshot example's own policy passes its fix and fails its bug."""
import pytest
from gate import FAIL, PASS, check
from support import BUILD, SOURCE

pytestmark = pytest.mark.quick

POLICY = ["--policy", SOURCE / "examples" / "snapshot" / "policy.json"]
SNAPSHOT = BUILD / "examples" / "snapshot" / "snapshot"

each_scenario = pytest.mark.parametrize("scenario", [[], ["--retention-test"]], ids=str)


@each_scenario
def test_fixed_passes(scenario):
    assert check(PASS, *POLICY, "--", SNAPSHOT, "--variant", "fixed", *scenario)["warnings"] == []


@each_scenario
def test_retaining_fails(scenario):
    rules = check(FAIL, *POLICY, "--", SNAPSHOT, "--variant", "retaining", *scenario)["rules"]
    assert {rule["rule"]: rule["chains"][0]["root"]["name"]
            for rule in rules if rule["verdict"] != "pass"} == {
        "replay absent at evicted": "snapshot", "reader absent at evicted": "snapshot"}

"""A policy file is read as it was meant, or refused with the place and the cause."""
import copy
import json
import re

import pytest
from gate import FAIL, PASS, check, policy, refusal, service
from support import SOURCE, heapsake

pytestmark = pytest.mark.sanitized

STORED = SOURCE / "tests" / "policies" / "schema-1.json"


def test_the_stored_policy_keeps_opening():
    result = check(PASS, "--policy", STORED, service())
    assert (len(result["rules"]), len(result["suppressions"])) == (67, 6)
    assert result["warnings"] == []
    check(FAIL, "--policy", STORED, service("keeping"))


def stored():
    whole = json.loads(re.sub(r"(?m)^\s*(//|/\*).*", "", STORED.read_text()))
    for scope in whole, whole["processes"]["service"]:
        scope["suppression_files"] = [str(STORED.with_suffix(".supp"))]
    return whole


def paths(value, path=()):
    """The path to each value inside this one."""
    members = (value.items() if isinstance(value, dict)
               else enumerate(value) if isinstance(value, list) else [])
    for key, member in members:
        yield (*path, key)
        yield from paths(member, (*path, key))


def place(path):
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)[1:]


def parent_of(path, value):
    for key in path[:-1]:
        value = value[key]
    return value


def test_a_slip_in_any_key_is_refused_with_its_place_and_the_key_that_was_meant():
    whole = stored()
    of_names = {"owners", "phases", "checkpoints", "roots", "processes"}
    keys = [path for path in paths(whole)
            if isinstance(path[-1], str) and not of_names & set(path[-2:-1])]
    assert len(keys) > 100
    for path in keys:
        spoiled = copy.deepcopy(whole)
        parent, slip = parent_of(path, spoiled), path[-1] + "_"
        parent[slip] = parent.pop(path[-1])
        assert (f'{place((*path[:-1], slip))}: there is no key "{slip}" here; '
                f'the nearest is "{path[-1]}"') in refusal(*policy(spoiled), service())


@pytest.mark.parametrize("wrong", [None, -1, "swapped"])
def test_a_wrong_type_anywhere_is_refused_with_its_place(wrong):
    whole = stored()
    for path in paths(whole):
        spoiled = copy.deepcopy(whole)
        parent = parent_of(path, spoiled)
        swapped = {"x": 1} if isinstance(parent[path[-1]], list) else [parent[path[-1]]]
        parent[path[-1]] = swapped if wrong == "swapped" else wrong
        assert f"policy.json: {place(path)}: this must be" in refusal(*policy(spoiled), service())


@pytest.mark.parametrize("text, message", [
    ("", "is empty"),
    ("null", "must be an object"),
    ("[]", "must be an object"),
    ("// nothing\n", "ends too soon"),
    ('{"no_leaks": true', "ends too soon"),
    ('{"no_leaks": true}\n{"max": {}}', ":2: this is not valid JSON: something follows"),
    ('{\n"no_leaks": true\n"max": {}}', ":3: this is not valid JSON"),
    ('```json\n{"no_leaks": true}\n```', "unexpected character, at: ```json"),
    ('{“no_leaks”: true}', "at: “no_leaks”"),
    ('{"no_leaks": "true"}', "must be true or false"),
    ('{"No_leaks": true}', 'the nearest is "no_leaks"'),
    ('{"schema": 2, "no_leaks": true}', "reads only schema 1"),
    ('{"max": {"peak_bytes": 1,\n"peak_bytes": 2}}', ':2: the key "peak_bytes" is given twice'),
    ('{"max": {"peak_bytes": 1}, \'max\': {}}', "is given twice"),
    ('{"max": {"peak_bytes": 1}, "m\\u0061x": {}}', "is given twice"),
    ('{"phases": {"a/b": {}, "a\\/b": {}}}', "is given twice"),
    ('{"max": {"peak_bytes": 1.5}}', "must be a size"),
    ('{"max": {"peak_bytes": "1,000"}}', "must be a size"),
    ('{"max": {"peak_bytes": 99999999999999999999}}', "must be a size"),
    ('{"max": {"peak_bytes": NaN}}', "must be a size"),
    ('{"max": {"allocations": "1KiB"}}', "must be a whole number"),
    ('{"max": {"retained_bytes": 1}}', 'no key "retained_bytes"'),
    ('{"max_growth": {"peak_bytes": 1}}', 'no key "max_growth"'),
    ('{"phases": {"round": {"min_count": 0}}}', "must be at least 1"),
    ('{"owners": {"log": {"max": {}}}}', "owners.log: there is no rule here"),
    ('{"checkpoints": {"full": {"absent": []}}}', "checkpoints.full: there is no rule here"),
    ('{"checkpoints": {"a": {"roots": {"b": {}}}}}', "roots.b: there is no rule here"),
    ('{"no_leaks": true, "processes": {"a": {}}}', "processes.a: there is no rule here"),
    ('{"checkpoints": {"a": {"absent": [{"places": ["live"]}]}}}', 'needs a "sentinel"'),
    ('{"checkpoints": {"a": {"absent": [{"sentinel": "s", "places": []}]}}}', "at least one place"),
    ('{"checkpoints": {"a": {"absent": [{"sentinel": "s", "places": ["heap"]}]}}}', 'not "heap"'),
    ('{"checkpoints": {"a": {"wiped": [{"sentinel": "s", "places": ["live"]}]}}}', "be chosen"),
    ('{"suppressions": [{"reason": "why"}]}', 'needs a "function"'),
    ('{"suppressions": [{"function": ""}]}', "would hide every leak"),
    ('{"suppression_files": ["none"]}', "suppression_files[0]: cannot open"),
])
def test_what_is_refused(text, message):
    assert message in refusal(*policy(text), service())


@pytest.mark.parametrize("text", [
    '\ufeff{"max": {"peak_bytes": 6119}}',
    '// it\'s "max": {\r\n{"max": {"peak_bytes": 6119}} // the end',
    '{"max": /* "max": */ {"peak_bytes": 6119,},}',
    '{"max": {"peak_bytes": 6119.0}}',
    '{"max": {"peak_bytes": "6.119 kB"}}',
])
def test_what_a_person_may_write(text):
    assert [rule["limit"] for rule in check(FAIL, *policy(text), service())["rules"]] == [6119]


def test_a_file_that_is_not_text(tmp_path):
    path = tmp_path / "policy.json"
    assert "No such file" in refusal("--policy", path, service())
    assert "Is a directory" in refusal("--policy", tmp_path, service())
    path.write_text('{"no_leaks": true}', encoding="utf-16")
    assert "save it as UTF-8" in refusal("--policy", path, service())


@pytest.mark.parametrize("rule, status", [
    (r'"max": {"peak_bytes": "1GB\u0000x"}', 2), (r'"phases": {"a\u0000b": {}}', 2),
    (r'"phases": {"a\\u0000b": {}} /* "\u0000" */', 3)])
def test_a_text_is_not_cut_at_an_escaped_nul(rule, status, tmp_path):
    policy = tmp_path / "policy.json"
    policy.write_text("{\n" + rule + "}")
    finished = heapsake("check", "--policy", policy, "--", "true", status=status)
    assert ("policy.json:2: a text cannot have" in finished.stderr) == (status == 2)

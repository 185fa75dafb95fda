"""The verdict of `heapsake compare` on results: equal outputs, and --max-increase."""
import json

import pytest

from results_files import compare, results, rows
from support import only, unwrapped

pytestmark = pytest.mark.sanitized


def limited(folder, before, after, *limits, status):
    options = [word for limit in limits for word in ("--max-increase", limit)]
    return compare(folder, results(*before), results(*after), *options, status=status).stdout


@pytest.mark.parametrize("before, after", [("aa", "ab"), ("aa", "bb"), ("ab", "ab")])
def test_outputs_that_differ(tmp_path, before, after):
    files = [results(*({"output_sha256": digest} for digest in hashes), {"fixture": "other"})
             for hashes in (before, after)]
    failure = ("FAIL: the outputs differ with fixture=text count=10 payload_bytes=256: there are 2 "
               "distinct hashes.\n")
    text = compare(tmp_path, *files, status=1).stdout
    assert text.startswith(failure) and text.count("DIFFER") == text.count("outputs equal") == 1
    result = compare(tmp_path, *files, "--json", status=1)
    assert result.stderr == failure
    assert [(fixture["output_sha256"], fixture["outputs_equal"])
            for fixture in json.loads(result.stdout)["fixtures"]] == [
        (["a", "b"], False), (["ab" * 32], True)]


def test_outputs_can_be_ignored(tmp_path):
    files = [results({"output_sha256": digest, "peak_bytes": size})
             for digest, size in (("a", 100), ("b", 200))]
    assert "--ignore output_sha256" in compare(tmp_path, *files, status=1).stdout
    ignore = "--ignore", "output_sha256"
    assert "outputs differ, which is ignored" in compare(tmp_path, *files, *ignore).stdout
    compare(tmp_path, *files, *ignore, "--max-increase", "peak_bytes=5", status=1)


@pytest.mark.parametrize("metric, values, shown", [
    ("peak_bytes", (5 << 20, (5 << 20) + 1), "5.00 MiB"), ("peak_bytes", (100, 101), "100.5 B"),
    ("peak_bytes", (-2048, -2049), "-2.00 KiB"), ("allocations", (123456, 123457), "123,457"),
    ("allocations", (0, 0.25), "0.125"), ("wall_us", (2500, 2501), "2.50 ms")])
def test_a_fractional_median_is_scaled_like_any_other(tmp_path, metric, values, shown):
    files = results({metric: 1}, {metric: 1}), results(*({metric: value} for value in values))
    assert f"  {shown}  " in compare(tmp_path, *files).stdout


@pytest.mark.parametrize("before, percent, most, too_much", [
    (1000, "5", 1050, 1051),
    (1000, "5%", 1050, 1051),
    (1000, "0.1", 1001, 1002),
    (100, "7", 107, 108),
    (1000, "-10", 900, 901),
    (-100, "10", -90, -89),
    (2**62, "0", 2**62, 2**62 + 1),
    (1.0, "10", 1.1, 1.1000001),
    (0.3, "10", 0.33, 0.3300001),
    (2.5, "0", 2.5, 2.5000001),
    (0, "1000000", 0, 1),
    (0, "1000000", 0.0, 1e-300),
])
def test_the_boundary(tmp_path, before, percent, most, too_much):
    arguments = tmp_path, [{"size": before}]
    assert "FAIL" not in limited(*arguments, [{"size": most}], f"size={percent}", status=0)
    assert limited(*arguments, [{"size": too_much}], f"size={percent}",
                   status=1).startswith("FAIL: size, with fixture=text")


def test_the_median_counts_and_not_the_extremes(tmp_path):
    def runs(*sizes):
        return [{"size": size} for size in sizes]
    limited(tmp_path, runs(0, 10, 10), runs(10, 10, 999), "size=0", status=0)
    text = limited(tmp_path, runs(0, 0, 999), runs(0, 11, 11), "size=5", status=1)
    assert "went from 0 to 11, which is more than 5% up" in text
    assert rows(text)[-1] == "run size 0 11 from 0 over 5%"


@pytest.mark.parametrize("metric, failures", [
    ("size", ["size", "size of a", "size of b.c"]),
    ("totals.size", ["size"]),
    ("phases.b.c.size", ["size of b.c"]),
    ("a.size", ["size of a"]),
    ("sampled_peak.rss", ["sampled_peak.rss of a"]),
])
def test_what_a_metric_names(tmp_path, metric, failures):
    def run(size):
        first = {"phase": "a", "size": size, "sampled_peak": {"rss": size}}
        return [{"size": size, "phases": [first, {"phase": "b.c", "size": size}]}]
    text = limited(tmp_path, run(1), run(2), f"{metric}=0", status=1)
    assert [line[len("FAIL: "):].split(",")[0] for line in text.splitlines()
            if line.startswith("FAIL")] == failures


WHOLE = {"size": 1}
PHASE = {"phases": [{"phase": "load", **WHOLE}], **WHOLE}


@pytest.mark.parametrize("before, after, where", [
    ([WHOLE, WHOLE], [WHOLE, {}], "the candidate"),
    ([{}, WHOLE], [WHOLE, WHOLE], "the baseline"),
    ([WHOLE, {}], [{}, WHOLE], "either side"),
    ([WHOLE], [{"size": "1"}], "the candidate"),
    ([WHOLE], [{"size": float("nan")}], "the candidate"),
    ([{"size": None}], [{"size": None}], "either side"),
    ([{"size": True}], [{"size": True}], "either side"),
    ([PHASE], [WHOLE], "the candidate"),
    ([PHASE, WHOLE], [PHASE, WHOLE], "either side"),
])
def test_no_pass_without_evidence_even_if_another_fixture_has_it(tmp_path, before, after, where):
    other = {"fixture": "other", **WHOLE}
    text = limited(tmp_path, [*before, other], [*after, other], "size=50", status=3)
    assert only(line for line in text.splitlines() if line.startswith("No verdict: size")).endswith(
        f"fixture=text count=10 payload_bytes=256, is not a number in every run of {where}.")


def test_an_unknown_metric_gives_no_verdict_unless_another_limit_is_broken(tmp_path):
    doubt = 'No verdict: there is no metric "szie"; the nearest is "size".'
    assert doubt in limited(tmp_path, [WHOLE], [WHOLE], "szie=5", "size=5", status=3)
    assert doubt in limited(tmp_path, [WHOLE], [{"size": 2}], "szie=5", "size=5", status=1)
    assert 'no metric "count"' in limited(tmp_path, [WHOLE], [WHOLE], "count=5", status=3)


@pytest.mark.parametrize("limit", ["size", "size=", "=5", "size=5x", "size=5,5", "size=inf",
                                   "size=nan"])
def test_a_bad_limit(tmp_path, limit):
    result = compare(tmp_path, results(WHOLE), results(WHOLE), "--max-increase", limit, status=2)
    assert f'takes METRIC=PERCENT, such as peak_bytes=5, not "{limit}"' in result.stderr


def test_only_limits_that_all_hold_are_said_to_pass(tmp_path):
    sides = [{"a": 100, "b": 100}], [{"a": 105, "b": 100}]
    assert limited(tmp_path, *sides, "a=5", "b=0", status=0).startswith("Passed: 2 limits held.\n")
    for limits, status in ([], 0), (["a=4", "b=0"], 1), (["a=5", "c=0"], 3):
        assert "Passed" not in limited(tmp_path, *sides, *limits, status=status)


@pytest.mark.parametrize("metric, before, after, percent, words", [
    ("peak_bytes", 2048, 5 << 20, "10", "2.00 KiB to 5.00 MiB, which is more than 10% up"),
    ("peak_bytes", 5 << 20, (5 << 20) + 1, "0", "5242880 B to 5242881 B, which is more than 0% up"),
    ("wall_us", 2500, 2400, "-10", "2.50 ms to 2.40 ms, which is not 10% down"),
    ("blocks", 1, 20000, "1000000", "1 to 20,000, which is more than 1000000% up"),
    ("seconds", 2.5, 2.5000001, "0", "2.5 to 2.5000001, which is more than 0% up")])
def test_the_words_of_a_failure(tmp_path, metric, before, after, percent, words):
    text = limited(tmp_path, [{metric: before}], [{metric: after}], f"{metric}={percent}", status=1)
    assert f" went from {words}. " in unwrapped(text)


@pytest.mark.parametrize("before, after, shown", [
    (10**7, 10**7 - 3, "-<0.1%"), (10**7, 10**7 + 3, "+<0.1%"), (1000, 1001, "+0.1%"),
    (100, 999, "+899.0%"), (100, 1000, "10×"), (11856, 5523739, "466×"), (1, 10**6, "1,000,000×"),
    (-1, 19, "+2000.0%")])
def test_very_small_and_very_large_changes(tmp_path, before, after, shown):
    assert limited(tmp_path, [{"size": before}], [{"size": after}], status=0).split()[-1] == shown

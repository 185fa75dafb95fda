"""`heapsake compare --json` of random results files equals a model of it, key for key."""
import json
import random
import statistics
from fractions import Fraction

import pytest

from results_files import compared

pytestmark = pytest.mark.sanitized

USUAL = ["fixture", "count", "payload_bytes"]


def summary(values):
    """None where the values are not all of one kind that can be summed up."""
    kinds = {type(value) for value in values}
    if kinds == {bool}:
        return sorted(set(values))
    if kinds <= {int, float}:
        return {"median": statistics.median(values), "min": min(values), "max": max(values)}
    if kinds == {dict}:
        parts = {key: summary([value.get(key) for value in values]) for key in values[0]}
        return {key: part for key, part in parts.items() if part is not None}
    return None


def side(runs, names):
    flat = [{**{key: value for key, value in run.items() if key not in [*names, "iteration"]},
             "phases": {phase["phase"]: phase for phase in run["phases"]}} for run in runs]
    return summary(flat)


def model(metadata, baseline, candidate):
    names = metadata.get("parameters", USUAL)
    fixtures = []
    for values in dict.fromkeys(tuple(run[name] for name in names) for run in baseline):
        before, after = ([run for run in runs if tuple(run[name] for name in names) == values]
                         for runs in (baseline, candidate))
        hashes = sorted({run["output_sha256"] for run in before + after})
        fixtures.append({**dict(zip(names, values)), "output_sha256": hashes,
                         "outputs_equal": len(hashes) == 1,
                         "baseline": side(before, names), "candidate": side(after, names)})
    return {"metadata": metadata, "baseline_raw": baseline, "candidate_raw": candidate,
            "fixtures": fixtures}


def random_metrics(rng):
    metrics = {"peak_bytes": rng.randrange(1000, 1010), "large": rng.randrange(1 << 50),
               "signed": rng.randint(-5, 5), "seconds": rng.uniform(1, 100),
               "mixed": rng.choice([1, 2.5, 4, 4.0]), "flag": rng.random() < 0.7, "note": "text",
               "list": [1, 2], "sampled_peak": {"rss": rng.randrange(99), "gc": {"median": 1.5}}}
    for key in "sometimes", "often":
        if rng.random() < 0.9:
            metrics[key] = rng.choice([7, 8, 9, 10, 11, 12, None, True, "12"])
    items = list(metrics.items())
    rng.shuffle(items)
    return dict(items)


def random_runs(rng, sets, iterations):
    runs = [{**parameters, "iteration": iteration, **random_metrics(rng),
             "output_sha256": rng.choices(["aa", "bb", "00"], [60, 1, 1])[0],
             "phases": [{"phase": name, **random_metrics(rng)}
                        for name in rng.sample(["load", "a.b/c", "median"], 3)
                        if rng.random() < 0.9]}
            for parameters in sets for iteration in range(1, iterations + 1)]
    rng.shuffle(runs)
    return runs


def random_files(seed):
    rng = random.Random(seed)
    metadata = rng.choice([{"otp": 27}, {"parameters": ["threads", "mode"]}])
    names = metadata.get("parameters", USUAL)
    values = dict.fromkeys(tuple(rng.choice([1, 10, "10", "x y", 0.5]) for _ in names)
                           for _ in range(rng.randint(1, 4)))
    sets, iterations = [dict(zip(names, each)) for each in values], rng.randint(1, 6)
    return metadata, random_runs(rng, sets, iterations), random_runs(rng, sets, iterations)


def exact(value):
    """Keeps true apart from 1, which Python takes for equal."""
    if isinstance(value, dict):
        return {key: exact(each) for key, each in value.items()}
    if isinstance(value, list):
        return [exact(each) for each in value]
    return repr(value) if isinstance(value, bool) else value


def texts(metadata, *sides):
    return ["".join(json.dumps(line) + "\n" for line in [metadata, *runs]) for runs in sides]


@pytest.mark.parametrize("seed", range(60))
def test_json(tmp_path, seed):
    files = random_files(seed)
    expected = model(*files)
    status = 0 if all(fixture["outputs_equal"] for fixture in expected["fixtures"]) else 1
    assert exact(compared(tmp_path, *texts(*files), status=status)) == exact(expected)


@pytest.mark.parametrize("seed", range(60, 100))
def test_verdict(tmp_path, seed):
    metadata, baseline, candidate = random_files(seed)
    for run in baseline + candidate:
        run["output_sha256"] = "aa"
    percent = random.Random(seed).choice(["0", "0.3", "0.6", "1"])
    statuses = {0}
    for fixture in model(metadata, baseline, candidate)["fixtures"]:
        names = metadata.get("parameters", USUAL)
        before, after = fixture["baseline"], fixture["candidate"]
        phases = {phase["phase"] for run in baseline + candidate for phase in run["phases"]
                  if all(run[name] == fixture[name] for name in names)}
        for old, new in [(before, after), *((before["phases"].get(name), after["phases"].get(name))
                                            for name in phases)]:
            if not old or not new:
                statuses.add(3)
            elif new["peak_bytes"]["median"] > (Fraction(old["peak_bytes"]["median"])
                                                * (1 + Fraction(percent) / 100)):
                statuses.add(1)
    assert compared(tmp_path, *texts(metadata, baseline, candidate), "--max-increase",
                    f"peak_bytes={percent}", status=1 if 1 in statuses else max(statuses))

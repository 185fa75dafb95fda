"""heapsake-benchmark.h, with the real Google Benchmark."""
import json

import pytest
from frameworks import STRICT, benchmark_suite, build, line_of, parsed, policy_of
from gate import FAIL, NO_VERDICT, PASS, UNUSABLE, broken, check, policy, warnings, why_no_verdict
from support import heapsake, only, program, run, traced, unwrapped

VARIANTS = ["installed", "newest", "wrapped"]
EACH_ITERATION = {
    "beside_main": (1, 100), "plain": (1, 100), "counted/iterations:37": (1, 100),
    "timed/min_time:0.002/real_time": (1, 100), "repeated/repeats:3": (1, 100),
    "summed/repeats:3": (1, 100), "sized/8": (1, 8), "sized/64": (1, 64), "lazy": (0, 0),
    "batched": (0.125, 12.5), "threaded/threads:3": (1, 100), "skipped": (None, None)}
# Before version 1.8, the clock decides how often this one runs.
STEADY = "--benchmark_filter=-timed"


def figures(process):
    return {entry["path"]: (entry.get("allocations_per_iteration"),
                            entry.get("allocated_bytes_per_iteration"))
            for entry in process["phases"]}


@pytest.mark.parametrize("variant", VARIANTS)
def test_only_the_loop_counts(variant):
    suite = benchmark_suite(variant)
    process = only(traced(suite)["processes"])
    assert [entry["path"] for entry in process["phases"]] == run(
        suite, "--benchmark_list_tests").stdout.splitlines()
    assert figures(process) == EACH_ITERATION and process["warnings"] == []


def test_a_library_whose_loops_cannot_be_followed_says_so():
    result = check(PASS, "--no-leaks", "--", benchmark_suite("unwrapped"), STEADY)
    assert "include each benchmark's set-up" in warnings(result)
    found = figures(only(traced(benchmark_suite("unwrapped"))["processes"]))
    assert found["timed/min_time:0.002/real_time"] == found["summed/repeats:3"] == (None, None)
    assert 1 <= found["counted/iterations:37"][0] < 2 and found["sized/8"][1] > 100000


@pytest.mark.parametrize("variant", VARIANTS)
def test_untraced_it_runs_as_ever(variant):
    output = run(benchmark_suite(variant), "--benchmark_filter=^plain", "--benchmark_format=json",
                 "--benchmark_min_time=0.01").stdout
    assert only(json.loads(output)["benchmarks"])["iterations"] > 100


@pytest.mark.parametrize("variant", VARIANTS[:2])
def test_the_users_flags_still_work(variant, trace, tmp_path):
    def output(*flags):
        return heapsake("record", "-o", trace, "--", benchmark_suite(variant), *flags)

    assert output("--benchmark_list_tests", "--benchmark_filter=^sized").stdout.split() == [
        "sized/8", "sized/64"]
    assert "Failed to match" in output("--benchmark_filter=nothing").stderr
    printed = output("--benchmark_filter=^plain|lazy", "--benchmark_format=json",
                     "--benchmark_enable_random_interleaving", f"--benchmark_out={tmp_path}/out")
    for text in printed.stdout, (tmp_path / "out").read_text():
        assert [entry["name"] for entry in json.loads(text)["benchmarks"]] == ["plain", "lazy"]


@pytest.mark.parametrize("variant", VARIANTS[:2])
def test_a_binary_equals_itself_and_one_that_allocates_more_fails(variant, tmp_path):
    for side, fault in ("a", ""), ("b", ""), ("c", "more"):
        heapsake("bench", "--runs", "2", "-o", tmp_path / side, "--", benchmark_suite(variant),
                 STEADY, env={"FAULT": fault})
    limits = [word for metric in ("allocations_per_iteration", "allocated_bytes_per_iteration")
              for word in ("--max-increase", f"{metric}=0")]
    same = json.loads(heapsake("compare", tmp_path / "a", tmp_path / "b", "--json", *limits).stdout)
    fixture = only(same["fixtures"])
    assert fixture["outputs_equal"]
    counts = [line["allocations"] for line in same["baseline_raw"] + same["candidate_raw"]]
    assert len(set(counts)) == 1
    assert fixture["baseline"]["phases"]["batched"]["allocations_per_iteration"]["median"] == 0.125
    text = heapsake("compare", tmp_path / "a", tmp_path / "c", *limits, status=FAIL).stdout
    assert "allocations_per_iteration of plain went from 1 to 2" in text


@pytest.mark.parametrize("variant", VARIANTS[:2])
def test_the_gate_names_the_benchmark_and_the_line(variant):
    suite = benchmark_suite(variant)
    path = policy_of(suite)
    assert parsed(path)["phases"]["batched"]["max"] == {
        "allocations_per_iteration": 0.15, "allocated_bytes_per_iteration": 15, "leaked_bytes": 0}
    check(PASS, "--policy", path, "--", suite)
    arguments = ["--policy", path, "--", suite, "--benchmark_filter=counted|sized"]
    result = check(FAIL, *arguments, env={"FAULT": "more"})
    assert broken(result) == [f"{figure}_per_iteration of case counted/iterations:37"
                              for figure in ("allocations", "allocated_bytes")]
    rule = next(rule for rule in result["rules"] if rule["verdict"] == "fail")
    assert (rule["value"], rule["limit"]) == (2, 1.2)
    assert [site["blocks"] for site in rule["sites"]] == [37, 37]
    text = heapsake("check", *arguments, env={"FAULT": "more"}, status=FAIL).stdout
    assert "over 37 iterations" in text and line_of("use") in text and "heapsake-bench" not in text
    leak = check(FAIL, *arguments, env={"FAULT": "leak"})["rules"][0]
    assert leak["leaking_cases"] == ["counted/iterations:37"]


def test_a_limit_on_a_skipped_benchmark_has_no_verdict():
    limit = {"max": {"allocations_per_iteration": 1}}
    check(PASS, *policy({"phases": {"*": limit}}), "--", benchmark_suite())
    assert "no iterations" in why_no_verdict(*policy({"phases": {"skipped": limit}}), "--",
                                             benchmark_suite())


def test_the_librarys_own_main_gets_no_policy():
    suite = build("benchmark_suite", "-include", "heapsake-benchmark.h", "-lbenchmark_main",
                  "-lbenchmark")
    assert "must have BENCHMARK_MAIN()" in unwrapped(heapsake(
        "policy", "--", suite, "--benchmark_filter=counted", status=NO_VERDICT).stderr)


def test_its_own_json_is_recognised(tmp_path):
    path = tmp_path / "out.json"
    run(benchmark_suite(), "--benchmark_filter=counted", f"--benchmark_out={path}")
    for text in path.read_text(), json.dumps(json.loads(path.read_text())):
        path.write_text(text)
        assert "is Google Benchmark's own JSON" in unwrapped(
            heapsake("compare", path, path, status=UNUSABLE).stderr)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_header_compiles_strictly_as_cxx11(compiler, tmp_path):
    (tmp_path / "main.cpp").write_text("#include <heapsake-benchmark.h>\nBENCHMARK_MAIN();\n")
    main = program(tmp_path / "main.cpp", "-std=c++11", "-O2", "-fvisibility=hidden", *STRICT,
                   build("benchmark_suite", "-c"), "-lbenchmark", compiler=compiler)
    process = only(traced(main, "--benchmark_filter=sized/8")["processes"])
    assert figures(process) == {"sized/8": (1, 8)}

"""Suppressions hide the leaks that they name and no others. gate/leaks.c has the figures."""
import pytest
from gate import FAIL, PASS, blamed, check, leaks_program, policy, refusal, trace_of
from heaps import Heap
from support import heapsake, only, run

pytestmark = pytest.mark.sanitized

LEAKS = {"name": 100, "list": 48, "library": 300, "main": 7}
TOTAL = sum(LEAKS.values())


def leaky(*flags):
    return trace_of(leaks_program(*flags), *LEAKS)


def suppressing(*suppressions):
    return policy({"no_leaks": True, "suppressions": suppressions})


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("suppression, hidden", [
    ({"function": "copy_name"}, 100),
    ({"function": "^lose_name$"}, 100),
    ({"function": "^lose_*e$"}, 400),
    ({"function": "^name"}, 0),
    ({"function": "vendor.c"}, 0),
    ({"function": "make_head"}, 48),
    ({"function": "make_tail"}, 32),
    ({"file": "/vendor.c$"}, 300),
    ({"file": "vendor.c:6"}, 300),
    ({"file": "vendor.c:5"}, 0),
    ({"file": "vendor_open"}, 0),
    ({"module": "libvendor.so"}, 300),
    ({"module": "libvendor.so", "function": "^main$"}, 300),
    ({"module": "libvendor.so", "function": "lose_name"}, 0),
], ids=str)
def test_what_a_pattern_hides(suppression, hidden, level):
    result = check(FAIL, *suppressing(suppression),
                   leaky(level, "-fno-optimize-sibling-calls", "-fno-ipa-icf"))
    assert only(result["rules"])["value"] == TOTAL - hidden
    use = only(result["suppressions"])
    assert (use["bytes"], use["used"]) == (hidden, hidden > 0)


@pytest.mark.quick
def test_a_cap_at_its_boundary():
    check(PASS, *suppressing({"function": "main", "max_bytes": TOTAL}), leaky())
    over = suppressing({"function": "main", "max_bytes": TOTAL - 1})
    result = check(FAIL, *over, leaky())
    assert only(result["rules"])["value"] == TOTAL and only(result["suppressions"])["over_cap"]
    text = heapsake("check", *over, leaky(), status=FAIL).stdout
    assert "455 bytes is over its cap of 454" in text


def test_a_cap_is_for_each_process():
    twice = trace_of("sh", "-c", '"$0" name && "$0" name', leaks_program())
    check(PASS, *suppressing({"function": "lose_name", "max_bytes": 100}), twice)


def test_a_leak_counts_towards_the_first_suppression_that_takes_it():
    result = check(PASS, *suppressing({"module": "libvendor"},
                                      {"function": "main", "max_bytes": TOTAL - 300}), leaky())
    assert [use["bytes"] for use in result["suppressions"]] == [300, TOTAL - 300]


def test_what_is_suppressed_is_not_blamed():
    rule = only(check(FAIL, *suppressing({"function": "lose_"}), leaky())["rules"])
    assert blamed(rule) == [("main", 7)]


def test_a_suppression_of_one_process_is_not_anothers():
    rules = {"no_leaks": True, "processes": {"other": {"suppressions": [{"function": "main"}]}}}
    check(FAIL, *policy(rules), leaky())
    rules["processes"]["leaks"] = rules["processes"]["other"]
    check(PASS, *policy(rules), leaky())


def test_each_is_listed_with_its_reason():
    text = heapsake("check", *suppressing({"function": "main", "reason": "known"},
                                          {"file": "gone.c", "reason": "stale"}), leaky()).stdout
    used, unused = text.splitlines()[-2:]
    assert used.startswith("Suppressed 455 B in 6 blocks: function main") and "known" in used
    assert unused.startswith("Unused suppression: file gone.c") and "stale" in unused


@pytest.mark.parametrize("pattern", [
    "lose_name", "copy_name", "^lose_", "^name", "name$", "lose$", "l*_list", "make_head",
    "make_tail", "vendor.c", "leaks.c", "libvendor.so", "^libvendor.so", "*/libvendor.so$",
    "^main$", "LOSE_NAME", "lose_n?me", "*"])
def test_a_file_hides_what_leaksanitizer_itself_does(pattern, tmp_path):
    path = tmp_path / "lsan.supp"
    path.write_text(f"# A comment.\n\n  leak:{pattern}  \r\n")
    options = {"LSAN_OPTIONS": f"suppressions={path}:exitcode=1:fast_unwind_on_malloc=0"}
    for leak in "name", "list", "library":
        theirs = run(leaks_program("-fsanitize=leak"), leak, env=options, status=None)
        assert ("detected memory" if theirs.returncode else "Suppressions used") in theirs.stderr
        check(theirs.returncode, "--no-leaks", "--suppressions", path,
              trace_of(leaks_program(), leak))


def test_a_file_is_found_from_its_policy_and_its_comments_are_reasons(tmp_path):
    (tmp_path / "known.supp").write_text(
        "# A title\n\n# Two lines\n# of reason.\nleak:lose_name\nleak:lose_list\n"
        "# Another.\nleak:vendor\n\nleak:main")
    (tmp_path / "policy.json").write_text('{"no_leaks": true, "suppression_files": ["known.supp"]}')
    uses = check(PASS, "--policy", tmp_path / "policy.json", leaky(), cwd="/")["suppressions"]
    assert [(use["source"].rpartition("/")[2], use["reason"], use["bytes"]) for use in uses] == [
        ("known.supp:5", "Two lines of reason.", 100), ("known.supp:6", "Two lines of reason.", 48),
        ("known.supp:8", "Another.", 300), ("known.supp:10", None, 7)]


@pytest.mark.parametrize("line, message", [("lose_name", "must be leak:PATTERN"),
                                           ("race:lose_name", "must be leak:PATTERN"),
                                           ("leak: ", "would hide every leak")])
def test_a_line_that_is_no_suppression(line, message, tmp_path):
    path = tmp_path / "lsan.supp"
    path.write_text(f"leak:a\n{line}\n")
    said = refusal("--no-leaks", "--suppressions", path, leaky())
    assert f"{path}:2: " in said and message in said


@pytest.mark.parametrize("sites", [["make_oak", "make_elm"], ["make_elm", "make_oak"]])
def test_a_cycle_is_hidden_by_either_of_its_blocks(trace, sites):
    """The lower block fills a hole, so it is the later one."""
    sizes, heap = {"make_oak": 48, "make_elm": 72}, Heap()
    hole = heap.new(sizes[sites[0]])
    high = heap.new(sizes[sites[1]], site=sites[1])
    heap.free(hole)
    low = heap.new(sizes[sites[0]], site=sites[0])
    heap.link(low, 0, high)
    heap.link(high, 0, low)
    heap.checkpoint("now")
    heap.record(trace)
    for site in sites:
        assert only(check(PASS, *suppressing({"function": site}), trace)["suppressions"])[
            "bytes"] == sum(sizes.values())

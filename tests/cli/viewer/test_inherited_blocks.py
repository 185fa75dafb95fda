"""Blocks that a child inherits share spans, and yet each is filtered by its own life."""
import pytest
from support import HEAPSAKE, heapsake, instructions, only, peak_rss, program, record, report
from viewer import embedded, serving, view

BLOCKS, SPIKE = 300, 1000000


def size_of(number):
    return 16 * (number % 3 + 1)


def is_freed(number):
    return number < 100 and number % 7 == 0


def recorded(trace, blocks, children):
    record(trace, program("heirs.c"), blocks, children)
    return trace


@pytest.mark.sanitized
@pytest.mark.parametrize("terms, takes, spike", [
    ({"freed": "0s.."}, is_freed, SPIKE),
    ({"live": "end"}, lambda number: not is_freed(number), 0),
    ({"live": "peak"}, lambda _: True, SPIKE),
    ({"size": "32"}, lambda number: size_of(number) == 32, 0),
    ({"size": "48", "freed": "0s.."}, lambda number: size_of(number) == 48 and is_freed(number), 0),
], ids=lambda value: " ".join(value) if isinstance(value, dict) else "")
def test_filters_tell_them_apart(trace, terms, takes, spike):
    _, *children = report(recorded(trace, BLOCKS, 3))["processes"]
    taken = list(filter(takes, range(BLOCKS)))
    left = [number for number in taken if not is_freed(number)]
    peak, unfreed = spike + sum(map(size_of, taken)), sum(map(size_of, left))
    handed_over = sum(size_of(number) for number in left if number < 100 and number % 5 == 0)
    options = [f"--{key}={value}" for key, value in terms.items()]
    with serving(trace) as url:
        for child in children:
            shown = view(url, {**terms, "process": child["pid"]})
            assert shown["totals"]["bytes_at_peak"] == peak
            assert max(shown["timeline"]["selected_bytes"]) == peak
            assert shown["totals"]["unfreed_bytes"] == unfreed
            assert sum(owner["unfreed_bytes"] for owner in shown["owners"]
                       if owner["name"] == "heir") == handed_over
            told = only(report(trace, "--process", child["pid"], *options)["processes"])
            assert told["totals"]["peak_bytes"] == peak
            assert told["totals"]["unfreed_bytes"] == unfreed
            assert told["owners"]["heir"]["unfreed_bytes"] == handed_over


@pytest.mark.sanitized
def test_the_files_views_are_those_of_the_server(trace):
    page = heapsake("report", recorded(trace, BLOCKS, 3), "--html", "-").stdout
    views = embedded(page, "views")["views"]
    assert len(views) == 1 + 2 + 4  # the run, its owners and its processes
    with serving(trace) as url:
        assert views == [view(url, list(map(tuple, each["filter"]))) for each in views]


@pytest.mark.parametrize("options, most", [("--html -", 2), ("--size 32", 10)])
def test_few_bytes_are_kept_for_each_inherited_block(trace, options, most):
    """A span and its ticks take 28."""
    peaks = [peak_rss(HEAPSAKE, "report", recorded(trace, 50000, children), *options.split())
             for children in (10, 110)]
    assert peaks[1] - peaks[0] < most * 50000 * 100


def test_a_view_in_the_file_costs_only_its_own_blocks(trace):
    """No child has the parent's later blocks. A pass over them for each child's view would take
    several times the instructions that are allowed here."""
    def beyond_report(arrays):
        record(trace, "perl", "-e", f"system 'true' for 1..40; push @a, [1] for 1..{arrays}")
        return (instructions(HEAPSAKE, "report", trace, "--html", "-")
                - instructions(HEAPSAKE, "report", trace))
    assert beyond_report(20000) - beyond_report(0) < 3000 * 20000

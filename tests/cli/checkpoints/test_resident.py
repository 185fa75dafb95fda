"""A checkpoint divides the kernel's RSS into parts, which programs of a known shape confirm."""
import json
import re

import pytest
from resident import MIB, functions, refusing, resident_of, shapes
from support import heapsake, only, record, unwrapped

pytestmark = [pytest.mark.newest, pytest.mark.sanitized]

BLOCKS = 64 << 10
HUGE_PAGES = {"HUGE_PAGES": 1, "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
              "MALLOC_CONF": "thp:always,metadata_thp:always", "MIMALLOC_LARGE_OS_PAGES": 1}


def near(value, slack=MIB):
    return pytest.approx(value, abs=slack)


def assert_accounted(resident, kernels):
    total, *parts = (value for key, value in resident.items() if key.endswith("_bytes"))
    assert total == resident["total_bytes"] == sum(parts)
    assert total == near(kernels, 384 << 10)  # The checkpoint itself needs some pages.
    assert resident["unexplained_bytes"] <= 0.02 * total
    heap = sum(resident[f"{part}_bytes"] for part in ("live", "overhead", "pinned", "kept"))
    assert resident["live_bytes"] <= sum(
        resident["occupancy"]["bytes_by_eighths"]) <= heap + resident["shim_bytes"]


@pytest.mark.parametrize("shape", ["nothing", "mixed", "pool_at_once", "pool_of_large_blocks"])
def test_the_parts_add_up_to_the_kernels_figure(trace, shape, allocator):
    assert_accounted(*resident_of(trace, shape, allocator))


@pytest.mark.parametrize("shape", ["mixed", "pool_at_once", "emptied"])
def test_also_with_transparent_huge_pages(trace, shape, allocator):
    assert_accounted(*resident_of(trace, shape, allocator, HUGE_PAGES))


def test_a_dense_heap_is_live_blocks(trace, allocator):
    resident, _ = resident_of(trace, "dense", allocator)
    assert resident["live_bytes"] == near(BLOCKS * 1000, 80 << 10)
    assert resident["pinned_bytes"] + resident["kept_bytes"] < 4 * MIB
    assert resident["advice"] == []


def test_glibc_takes_32_bytes_for_one(trace):
    resident, _ = resident_of(trace, "tiny")
    assert (resident["live_bytes"], resident["overhead_bytes"]) == (MIB, 31 * MIB)


def test_the_shims_padding_is_its_own(trace, allocator):
    # Now and then a run has 2 MiB more of tcmalloc's own memory.
    resident = min((resident_of(trace, "round_sizes", allocator)[0] for _ in range(2)),
                   key=lambda each: each["overhead_bytes"])
    assert resident["live_bytes"] == near(32 * MIB)
    tables = resident_of(trace, "emptied", allocator)[0]["overhead_bytes"]
    assert resident["overhead_bytes"] < tables + MIB
    assert (resident["shim_bytes"] > 4 * MIB) == (allocator != "system")


def test_pages_that_were_never_written_are_not_resident(trace):
    resident, kernels = resident_of(trace, "untouched",
                                    env={"GLIBC_TUNABLES": "glibc.malloc.hugetlb=0"})
    assert_accounted(resident, kernels)
    assert resident["live_bytes"] == near(16 * MIB, 6 * MIB)


def test_scattered_survivors_pin_their_pages(trace, allocator):
    resident, _ = resident_of(trace, "thinned", allocator)
    assert resident["live_bytes"] == near(BLOCKS * 250, 80 << 10)
    assert resident["pinned_bytes"] == near(BLOCKS * 750, 3 * MIB)
    first = resident["pinning_sites"][0]
    assert functions(
        first)[0] == "thinned" and first["pinned_bytes"] > 0.98 * resident["pinned_bytes"]
    assert sum(site["pinned_bytes"]
               for site in resident["pinning_sites"]) == resident["pinned_bytes"]
    assert first["blocks"] == pytest.approx(BLOCKS / 4, rel=0.01)
    cells = resident["occupancy"]["cells"]
    assert sum(cell in (2, 3) for cell in cells) > 0.9 * len(cells) > 150


def test_eight_pool_threads_keep_free_pages(trace):
    resident, _ = resident_of(trace, "pool_in_turns")
    assert resident["live_bytes"] < 32 << 10 and resident["kept_bytes"] == near(125 * MIB)
    assert functions(resident["pinning_sites"][0])[0] == "keep_summary"
    text = heapsake("report", trace).stdout
    assert re.search(
        r"Resident memory at now: 12\d MiB\n(.*\n){3} +12\d MiB +9\d% +free pages that", text)
    assert re.search(r"MiB of free pages lie below blocks of filled at shapes\.c", text)
    picture = "".join(re.findall(r"^  ([·▁]{40,})$", text, re.MULTILINE))
    assert 8 <= picture.count("▁") <= 18 and len(picture) > 180


def test_memory_outside_the_heap(trace, allocator):
    resident, kernels = resident_of(trace, "outside", allocator)
    assert_accounted(resident, kernels)
    assert resident["stack_bytes"] == near(4 * MIB)
    assert resident["static_bytes"] == near(24 * MIB, 3 * MIB)
    assert resident["mapping_bytes"] == near(10 * MIB, 2 * MIB)
    assert 32 * MIB < resident["file_bytes"] < 40 * MIB


def test_what_a_bare_system_call_maps_is_unexplained(trace):
    resident, _ = resident_of(trace, "unseen")
    assert resident["unexplained_bytes"] == near(16 * MIB, 64 << 10)
    assert "is unexplained: it was mapped past the shim" in unwrapped(
        heapsake("report", trace).stdout)


@pytest.mark.parametrize("shape", ["untouched", "mixed"])
def test_a_kernel_with_no_scan_of_pages_gives_the_same(trace, shape):
    """It is that of before Linux 6.7, whose pagemap must be read."""
    expected, _ = resident_of(trace, shape)
    resident, kernels = resident_of(trace, shape, under=refusing("ioctl"))
    assert_accounted(resident, kernels)
    for part in "live_bytes", "pinned_bytes", "kept_bytes":
        assert resident[part] == near(expected[part], 64 << 10)


def test_a_process_that_has_dropped_its_privileges(open_folder):
    resident, kernels = resident_of(open_folder / "trace", "unprivileged")
    assert_accounted(resident, kernels)
    assert resident["mapping_bytes"] == near(8 * MIB, 2 * MIB)


def write_limit(policy, figure, limit):
    policy.write_text(json.dumps({"schema": 1, "checkpoints": {"now": {"max": {figure: limit}}}}))


def test_one_that_can_list_no_pages_gets_no_verdict(open_folder):
    trace = open_folder / "trace"
    resident, _ = resident_of(trace, "unprivileged", under=refusing("mincore"))
    assert resident["unexplained_bytes"] >= 8 * MIB
    assert "would not tell" in unwrapped(heapsake("report", trace).stdout)
    policy = trace.with_name("policy.json")
    write_limit(policy, "kept_bytes", "1GiB")
    heapsake("check", "--policy", policy, trace, status=3)


@pytest.mark.parametrize("figure, part", [("rss_bytes", "total_bytes"),
                                          ("pinned_bytes", "pinned_bytes"),
                                          ("kept_bytes", "kept_bytes")])
def test_a_policy_limits_the_parts(trace, figure, part):
    resident, _ = resident_of(trace, "mixed")
    policy = trace.with_name("policy.json")
    for limit, status in (resident[part], 0), (resident[part] - 1, 1):
        write_limit(policy, figure, limit)
        heapsake("check", "--policy", policy, trace, status=status)


def test_a_small_rss_takes_no_room_in_the_report(trace):
    record(trace, shapes(), "nothing")
    assert "Resident memory" not in heapsake("report", trace).stdout
    assert only(
        re.findall("Resident memory at (.*):",
                   heapsake("report", trace, "--checkpoint", "now").stdout)) == "now"

"""Stacks through code with no unwind table, and its names from a perf map, with a toy JIT."""
import os
import re
from pathlib import Path

import pytest
from attaching import NEEDS_ROOT, NEEDS_X86_64, attached
from hazards import figures, functions, preloaded, recorded, sites_of
from outside import dialogue
from support import checkpoint, command_line, heapsake, only, pick, program, record, report, run
from toy_jit import CODE, UNLISTED, append, call, chains, line, python_line, random_session, script

pytestmark = pytest.mark.newest


def toy(*flags):
    return program("jit/toy_jit.c", "-fno-builtin", *flags)


def images(*commands):
    return recorded(toy(), input=script("emit 0 framed", "emit 1 framed", *commands))[1]


def chains_of(*commands):
    return chains(only(images(*commands)))


def chains_in(trace):
    return chains(only(report(trace, "--top", "0")["processes"]))


def map_of(talk):
    return Path(f"/tmp/perf-{int(talk.hear())}.map")


@pytest.mark.quick
@pytest.mark.parametrize("flags", ["-O0", "-O2 -fomit-frame-pointer"])
def test_each_block_has_the_names_of_its_moment(flags):
    commands, expected = random_session(flags, 600)
    _, processes = recorded(toy(*flags.split()), input=commands)
    assert chains(only(processes)) == expected


def test_a_module_with_no_unwind_table_is_crossed():
    library = program("jit/no_table.c", "-shared", "-fPIC", "-fno-asynchronous-unwind-tables",
                      "-fno-unwind-tables", "-fno-builtin", "-DLIBRARY", output="libno_table.so")
    _, (process,) = recorded(program("jit/no_table.c", library))
    for depth in range(1, 6):
        site = only(site for site in process["sites"] if site["allocated_bytes"] == 1000 * depth)
        assert functions(site)[:2 * depth + 1] == ["descend", "call_back"] * depth + ["main"]


def test_code_that_borrows_its_callers_frame_pointer_hides_no_frame():
    assert chains_of("emit 2 borrowing", append(line(2, "guest")), call(1, 2, times=500),
                     call(2, 2, "relay", 0)) == {("guest",): 500, ("guest", "relay", UNLISTED): 2}


def test_generated_code_may_return_to_where_there_was_no_call():
    assert chains_of("emit 2 jumping", call(1, 2, 0)) == {(UNLISTED, UNLISTED): 1}


def test_a_signal_handler_may_run_between_generated_functions():
    process = only(images(append(line(0, "outer"), line(1, "inner")), call(5, 0, "interrupt", 1)))
    chain = only(chains(process))
    assert chain[:2] == ("outer", "interrupt") and chain[-2:] == ("on_signal", "inner")


def test_a_junk_frame_pointer_only_truncates():
    site = only(sites_of(only(images("junk")), "allocate"))
    assert functions(site) == ["allocate", UNLISTED] and site["truncated"]
    assert figures(site) == (1300, 1300 * 7, 0)


def test_threads_see_each_line_at_once():
    sites = sites_of(only(images("threads")), "allocate")
    assert {functions(site)[1]: site["allocated_bytes"] for site in sites} == {
        f"f{size}": size for size in range(1, 1001)}


def test_a_map_that_comes_late_names_cached_stacks():
    assert chains_of(call(1, 0, times=5000), append(line(0, "old"), line(1, "new")), call(2, 1),
                     call(3, 0)) == {(UNLISTED,): 5000, ("new",): 2, ("old",): 3}


@pytest.mark.parametrize("lister", [line, python_line])
def test_a_name_ends_with_its_mapping(lister):
    assert chains_of(append(lister(0, "gone")), call(1, 0, times=500), "remap", "emit 0 framed",
                     call(2, 0), append(line(0, "next")), call(3, 0)) == {
        ("gone",): 500, (UNLISTED,): 2, ("next",): 3}


def test_a_map_that_is_rewritten_or_removed_leaves_no_names():
    again = append(line(1, "second"), line(2, "longer")).replace("append", "rewrite")
    assert chains_of(append(line(0, "first")), call(1, 0), again, call(2, 0, 1), "unlink",
                     call(3, 1)) == {("first",): 1, (UNLISTED, "second"): 2, (UNLISTED,): 3}


def test_names_come_back_after_a_lack_of_descriptors():
    assert chains_of(append(line(0, "first"), line(1, "other")), call(1, 0),
                     append(line(0, "second")), "limit 3", call(2, 0), "limit 100",
                     call(3, 0, 1)) == {("first",): 1, (UNLISTED,): 2, ("second", "other"): 3}


def test_a_child_inherits_names_and_has_its_own():
    parent, child = images(append(line(0, "inherited"), line(1, "parents")), "fork", call(1, 0, 1),
                           append(line(1, "childs")), call(2, 0, 1), "exit", call(3, 0, 1))
    assert chains(child) == {("inherited", "parents"): 1, ("inherited", "childs"): 2}
    assert chains(parent) == {("inherited", "parents"): 3}


@pytest.mark.parametrize("how", ["append", "rewrite"])
def test_an_earlier_programs_map_names_nothing(how):
    own = append(line(1, "own"), line(5, "x"), line(6, "y")).replace("append", how)
    _, after = images(append(line(0, "stale"), line(1, "stale")), "exec", "emit 0 framed",
                      "emit 1 framed", call(1, 0, 1), own, call(2, 0, 1))
    assert chains(after) == {(UNLISTED, UNLISTED): 1, (UNLISTED, "own"): 2}


@pytest.mark.parametrize("kind", ["link", "pipe", pytest.param("foreign", marks=NEEDS_ROOT)])
def test_only_the_users_own_plain_file_is_read(kind, trace, tmp_path):
    with dialogue(*command_line("record", "-o", trace, "--", toy())) as talk:
        path, target = map_of(talk), tmp_path / "map"
        path.unlink(missing_ok=True)
        if kind == "pipe":
            os.mkfifo(path)
        elif kind == "link":
            target.write_text(line(0, "planted"))
            path.symlink_to(target)
        else:
            path.write_text(line(0, "planted"))
            os.chown(path, 65534, 65534)
        talk.say("emit 0 framed", call(1, 0))
    assert chains_in(trace) == {(UNLISTED,): 1}


def test_bad_lines_are_passed_over():
    junk = ["\n", "hello\n", "\0\0\0\n", f"{CODE:x}\n", f"{CODE:x} 0 empty\n", f"{CODE:x} zz no\n",
            f"{CODE:x} {'f' * 30} vast\n", "1 ffffffffffffffff all\n",
            "x" * (16 << 10) + line(0, "the end of a long line")]
    assert chains_of(append(f"  0x{CODE:016X}\t0x40  two words\r\n", *junk), call(1, 0),
                     append(line(1, "n" * 40000)), call(2, 1),
                     append(line(2, "halves")[:-4]), "emit 2 framed", call(3, 2),
                     append("ves\n"), call(4, 2)) == {
        ("two words",): 1, ("n" * 1024,): 2, (UNLISTED,): 3, ("halves",): 4}


FORMS = {
    "JS:*make /srv/app.js:12:3": ("make", "/srv/app.js", 12),
    "LazyCompile:~make /srv/app.js:12": ("make", "/srv/app.js", 12),
    "JS:+'get x /my files/a b.js:5:48": ("get x", "/my files/a b.js", 5),
    "Script:~ file:///my%20files/a.mjs:1:1": ("(anonymous)", "/my files/a.mjs", 1),
    "JS:^Module._load node:internal/loader:9:2": ("Module._load", "node:internal/loader", 9),
    "JS:~run bundle.js:7:1": ("run", "bundle.js", 7),
    "Eval:~ :1:1": ("(anonymous)", "", 0),
    "py::Shop.<locals>.add:/srv/a:b.py": ("Shop.<locals>.add", "/srv/a:b.py", 0),
    "RegExp:a b:1:2": ("RegExp:a b:1:2", "", 0),
    "JS::1:": ("JS::1:", "", 0),
}


def test_known_forms_are_split_and_tiers_are_one_frame():
    process = only(images(*(command for name in FORMS
                            for command in (append(line(0, name)), call(1, 0)))))
    found = [(pick(site["frames"][1], "function", "file", "line"), site["allocations"])
             for site in sites_of(process, "allocate")]
    assert sorted(found) == sorted({(split, [*FORMS.values()].count(split))
                                    for split in FORMS.values()})


def system_calls(folder, *commands):
    """The shim's calls that name the map, and the bytes that it reads with pread."""
    log = folder / "calls"
    settings = [f"-E{name}={value}" for name, value in preloaded(folder / "spool").items()]
    run("strace", "-o", log, "-e", "trace=newfstatat,pread64", *settings, toy(),
        input=script("emit 0 framed", *commands))
    text = log.read_text()
    return text.count("/tmp/perf-"), sum(map(int, re.findall(r"^pread64.* = (\d+)$", text, re.M)))


def test_only_code_that_may_be_replaced_costs_a_system_call(tmp_path):
    assert system_calls(tmp_path, call(1, "relay", "framed", times=3000))[0] < 5
    assert system_calls(tmp_path, append(python_line(0, "f")), call(1, 0, times=3000))[0] < 5
    assert system_calls(tmp_path, call(1, 0, times=3000))[0] < 1005


def test_a_growing_map_is_read_once(tmp_path):
    part = "".join(line(slot, "filler") for slot in range(1, 100))
    _, read = system_calls(tmp_path, *[append(part), call(1, 0)] * 10)
    # At each change the shim also reads two kibibytes, to tell an append from a new file.
    assert len(part) <= read / 10 < len(part) + 2500


@NEEDS_X86_64
@pytest.mark.parametrize("age, name", [(0, "early"), (3600, UNLISTED)])
def test_an_attach_reads_a_map_that_is_younger_than_the_process(age, name, trace):
    with dialogue(toy()) as talk:
        path = map_of(talk)
        talk.say("unlink", "emit 0 framed", append(line(0, "early")))
        os.utime(path, (0, path.stat().st_mtime - age))
        for size in 1, 2:
            with attached(talk.process.pid, "-o", trace):
                talk.say(call(size, 0))
            assert chains_in(trace) == {(name,): size}


def test_names_outlast_pack_symbolize_and_a_cap(trace):
    commands = script("emit 0 framed", "emit 1 framed", append(line(0, "JS:*early /a.js:1:1")),
                      call(1, 0), call(1, "relay", times=1500000), append(line(1, "late")),
                      call(2, 0, 1))
    expected = {("early",): 1, ("relay",): 1500000, ("early", "late"): 2}
    packed, named = trace.with_name("packed"), trace.with_name("named")
    record(trace, toy(), input=commands)
    heapsake("pack", trace, "-o", packed)
    said = heapsake("symbolize", packed, "-o", named)
    assert chains_in(named) == expected
    assert not re.search(r"unknown|\bjit", said.stdout + said.stderr)
    record(trace, toy(), input=commands, options=["--max-size", "1MiB"])
    assert chains_in(trace) == expected


def test_a_checkpoint_under_generated_code_sees_the_whole_stack(trace):
    record(trace, toy(), input=script("emit 0 framed", call(77, "hold", 0, "check")),
           options=["--scan"])
    process = only(report(trace)["processes"])
    assert pick(checkpoint(process, "inside"), "live_bytes", "unreachable_bytes") == (4321, 0)

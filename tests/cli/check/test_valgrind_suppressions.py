"""Suppressions in valgrind's format, against valgrind itself; and the aliases of a function."""
import re
from pathlib import Path

import pytest
from gate import FAIL, PASS, check, new_path, policy, refusal, trace_of
from support import heapsake, only, program, run

pytestmark = pytest.mark.sanitized

VALGRIND = "valgrind", "-q", "--leak-check=full", "--error-exitcode=1"


def layers(level="-O1"):
    return program("gate/layers.cpp", level, "-fno-builtin", "-gdwarf-4")


def suppressions(text):
    path = new_path("leaks.supp")
    path.write_bytes(text.encode())
    return path


def entry(frames):
    return "\n  ".join(["{", "a name", "Memcheck:Leak", *frames.split()]) + "\n}\n"


def gate(status, text, *arguments):
    return check(status, "--no-leaks", "--suppressions", suppressions(text),
                 trace_of(layers(), *arguments))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_what_valgrind_generates_hides_the_leaks(level):
    printed = run(*VALGRIND, "--gen-suppressions=all", layers(level), "all", status=1).stderr
    entries = re.findall(r"(?ms)^\{$.*?^\}$", printed)
    assert len(entries) == 3 and "fun:_ZN5store4openEi" in printed
    for left_out in range(len(entries) + 1):
        text = "\n".join(entries[:left_out] + entries[left_out + 1:])
        check(PASS if left_out == len(entries) else FAIL, "--no-leaks", "--suppressions",
              suppressions(text), trace_of(layers(level), "all"))


@pytest.mark.parametrize("frames, hides", [
    ("fun:malloc fun:inner fun:middle fun:outer fun:main", True),
    ("fun:malloc", True),
    ("fun:*alloc ... fun:outer", True),
    ("... fun:ou?er fun:main", True),
    ("... fun:malloc ... ... fun:main", True),
    ("obj:*vgpreload_memcheck* obj:*/layers", True),
    ("fun:malloc src:layers.cpp", True),
    ("fun:malloc fun:* fun:* fun:outer", True),
    ("match-leak-kinds:definite,reachable fun:malloc", True),
    ("match-leak-kinds:all fun:malloc", True),
    ("match-leak-kinds:indirect fun:malloc", False),
    ("match-leak-kinds:possible,reachable fun:malloc", False),
    ("fun:middle", False),
    ("fun:malloc fun:outer", False),
    ("fun:malloc ... fun:oute", False),
    ("... fun:outer fun:middle", False),
    ("... obj:layers", False),
    ("fun:malloc src:layers.cpp:1", False),
])
def test_valgrind_agrees(frames, hides):
    gate(PASS if hides else FAIL, entry(frames))
    run(*VALGRIND, f"--suppressions={suppressions(entry(frames))}", layers(), status=int(not hides))


@pytest.mark.parametrize("path", ["/usr/share/glib-2.0/valgrind/glib.supp",
                                  "/usr/lib/valgrind/python3.supp", "/usr/lib/valgrind/debian.supp",
                                  "/usr/lib/valgrind/ncurses.supp"])
def test_debians_files_are_read(path):
    uncommented = re.sub(r"(?m)^\s*#.*", "", Path(path).read_text())
    entries = re.findall(r"(?ms)^\s*\{.*?^\s*\}", uncommented)
    wanted = [text for text in entries if "Memcheck:Leak" in text and
              ("match-leak-kinds" not in text or "definite" in text)]
    arguments = "--no-leaks", "--suppressions", path, trace_of(layers())
    assert len(check(FAIL, *arguments)["suppressions"]) == len(wanted)
    assert heapsake("check", *arguments, status=FAIL).stdout.count("Unused") == bool(wanted)


def test_an_entry_of_glibs_hides_its_leak(tmp_path):
    (tmp_path / "types.c").write_text(
        "#include <stdlib.h>\nvoid *volatile kept;\n"
        "void type_class_init_Wm(void) { kept = calloc(1, 8); kept = 0; }\n"
        "void g_type_class_ref(void) { type_class_init_Wm(); }\n"
        "int main(void) { g_type_class_ref(); }\n")
    path = trace_of(program(tmp_path / "types.c"))
    check(FAIL, "--no-leaks", path)
    check(PASS, "--no-leaks", "--suppressions", "/usr/share/glib-2.0/valgrind/glib.supp", path)


def test_a_used_entry_is_listed_by_its_name_and_line():
    text = "leak:nothing\n# Known.\n" + entry("fun:malloc") + "{\nx\nMemcheck:Param\nread(buf)\n}"
    result = gate(PASS, "\ufeff" + text.replace("\n", "\r\n").replace("fun:", "FUN: "))
    used = only(item for item in result["suppressions"] if item["used"])
    assert (used["pattern"], used["source"][-2:], used["reason"]) == ("a name", ":3", "Known.")


@pytest.mark.parametrize("text, message", [
    ("{\nname\nMemcheck:Leak\nfun:malloc\n", ":1: this entry has no closing }"),
    ("{\nname\nMemcheck:Leak\nfun:malloc\n" + entry("fun:a"), ":1: this entry has no closing }"),
    ("\n{\nMemcheck:Leak\nfun:malloc\n}\n", ":2: an entry starts with a line for its name"),
    ("{", ":1: an entry starts with a line for its name"),
    (entry("..."), ":1: an entry with no frame would hide every leak"),
    (entry("malloc"), ':4: a frame is fun:NAME, obj:PATH, src:FILE or ..., not "malloc"'),
    (entry("match-leak-kinds:some fun:a"), ':4: a kind of leak is definite'),
    (entry("fun:a " * 501), "too many frames: the limit is 500"),
    ("}", ":1: a line must be leak:PATTERN"),
], ids=range(9))
def test_a_bad_entry_is_refused(text, message):
    assert message in " ".join(refusal("--no-leaks", "--suppressions", suppressions(text),
                                       trace_of(layers())).split())


@pytest.mark.parametrize("name", ["middle", "other_name"])
def test_a_pattern_matches_each_alias(name):
    gate(PASS, f"leak:^{name}$")
    gate(PASS, entry(f"fun:malloc ... fun:{name}"))
    check(PASS, *policy({"no_leaks": True, "suppressions": [{"function": name}]}),
          trace_of(layers()))


def test_aliases_in_libc_and_mangled_names():
    result = gate(FAIL, "leak:__strdup\nleak:^_ZN5store4open\nleak:5store", "all")
    assert [item["used"] for item in result["suppressions"]] == [True, True, False]
    assert only(result["rules"])["value"] == 7

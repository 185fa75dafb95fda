"""A build without the optional libraries names what each extra needs, and all the rest works."""
import json
import re

from installed import configure, make
from support import HEAPSAKE, SOURCE, checkpoint, heapsake, program, run, unwrapped

TRACE = SOURCE / "tests" / "traces" / "version-1.trace"
# Each extra, as configure and as the command name it, with its packages. The trace does not exist,
# so the message must come before any work.
EXTRAS = [
    ("watch --otlp", "watch none --otlp URL", "libcurl", "libcurl4-openssl-dev"),
    ("symbolize --debuginfod", "symbolize none --debuginfod -o out", "libdebuginfod",
     "libdebuginfod-dev"),
    ("the view command", "view none", "libmicrohttpd", "libmicrohttpd-dev"),
    ("export --format pprof", "export none --format pprof -o out", "protobuf-c",
     "libprotobuf-c-dev protobuf-c-compiler"),
    ("--allocator mimalloc", "record --allocator mimalloc -- touch ran", "mimalloc",
     "libmimalloc-dev"),
]


def test_a_build_without_them(tmp_path):
    # Some are turned off and some are not found. Without their headers, no other file may use them.
    for header in ("curl/curl.h", "microhttpd.h", "protobuf-c/protobuf-c.h", "mimalloc.h",
                   "check.h", "capstone.h", "capstone/capstone.h", "elfutils/debuginfod.h"):
        (tmp_path / "poison" / header).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "poison" / header).write_text("#error this library is left out\n")
    said = configure(tmp_path, "--quiet", "--enable-werror", "--disable-dependency-tracking",
                     "CFLAGS=-O0", "CPPFLAGS=-Ipoison", "--without-protobuf-c", "--without-check",
                     hiding=["libcurl", "libmicrohttpd", "-lmimalloc", "capstone",
                             "libdebuginfod"]).stdout
    assert "the unit tests: needs check\n" in said.partition("Left out")[2]
    assert "from malloc and new: needs libcapstone-dev\n" in said
    make("-j2", folder=tmp_path)
    command, work = tmp_path / "heapsake", tmp_path / "work"
    work.mkdir()

    assert not re.search("curl|microhttpd|protobuf|mimalloc|libcheck", run("ldd", command).stdout)
    assert not re.search(b"libcurl.so|libcapstone.so|libdebuginfod.so", command.read_bytes())
    for feature, arguments, library, packages in EXTRAS:
        assert f"  {feature}: needs {packages}\n" in said
        result = run(command, *arguments.split(), cwd=work, status=2)
        assert "built without" in result.stderr and library in result.stderr
        assert f"install {packages.replace(' ', ' and ')} and build it again" in result.stderr
        assert not result.stdout and not list(work.iterdir())

    for arguments in ("report --json", "why --leaks", "export --format folded",
                      "export --format otlp", "watch --json"):
        ours = run(command, *arguments.split(), TRACE).stdout
        assert ours and ours == heapsake(*arguments.split(), TRACE).stdout
    run(command, "check", "--no-leaks", "-o", "run.trace", "--",
        tmp_path / "examples" / "snapshot" / "snapshot", "--variant", "fixed", cwd=work)
    assert json.loads(run(command, "report", "run.trace", "--json", cwd=work).stdout)["complete"]
    run(command, "report", "run.trace", "--html", "page.html", cwd=work)
    assert "</html>" in (work / "page.html").read_text()

    # Without capstone, a block's call tells its type only where a table knows the function.
    typed = program("types/by_call_alone.c")
    for reader, by_call in (command, None), (HEAPSAKE, "struct point"):
        run(reader, "record", "--scan", "-o", "typed.trace", "--", typed, cwd=work)
        answer = run(command, "report", "typed.trace", "--json", cwd=work).stdout
        (process,) = json.loads(answer)["processes"]
        assert {each["type"]: each["bytes"] for each in checkpoint(process, "exit")["types"]} == {
            by_call: 16, "array of char": 5}
        text = unwrapped(heapsake("report", work / "typed.trace").stdout)
        assert ("need capstone" in text) == (reader == command)

    # echo stands in for end-to-end tests that pass.
    checked = make("check", "PYTHON=echo", folder=tmp_path, status=2)
    assert "-m pytest" in checked.stdout
    assert "the unit tests did not run: install check" in checked.stderr

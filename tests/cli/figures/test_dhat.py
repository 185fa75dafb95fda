"""On real programs, the figures equal those of valgrind's DHAT, from a separate run.

Three things would make them differ. DHAT has libc free its own buffers at exit, which is turned
off. Perl copies its environment and seeds its hashes at random, so both are fixed. And DHAT counts
a block of no bytes as one byte, which the last test shows and these programs never ask for.
"""
import json

import pytest

from support import only, program, run, traced

SQL = """
CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT, score REAL);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
  INSERT INTO t SELECT i, 'name ' || (i * 7919 % 500), i / 3.0 FROM n;
CREATE INDEX by_name ON t(name);
SELECT name, count(*), group_concat(id) FROM t GROUP BY name ORDER BY sum(score) LIMIT 3;
"""
JQ = "[range(2000) | {id: ., key: (. % 37 | tostring)}] | group_by(.key) | map(length) | tojson"
PERL = 'my %h; $h{$_ * 7919 % 1500} .= "x$_" for 1 .. 9000; print join(",", sort keys %h)'

# Where sqlite is built with its lookaside pool, that would serve most of the blocks.
COMMANDS = {"sqlite3": ["sqlite3", "-batch", "-lookaside", "0", "0", ":memory:", SQL],
            "jq": ["jq", "-n", JQ], "perl": ["perl", "-e", PERL]}
DHAT_KEYS = {"allocations": "tbk", "allocated_bytes": "tb", "peak_bytes": "gb",
             "unfreed_blocks": "ebk", "unfreed_bytes": "eb"}


def by_dhat(folder, *command, **options):
    output = folder / "dhat.json"
    run("valgrind", "--tool=dhat", "--run-libc-freeres=no", "--run-cxx-freeres=no",
        "--num-callers=2", "--read-inline-info=no", f"--dhat-out-file={output}", *command,
        **options)
    sites = json.loads(output.read_text())["pps"]
    return {name: sum(site[key] for site in sites) for name, key in DHAT_KEYS.items()}


def by_heapsake(*command, **options):
    totals = only(traced(*command, **options)["processes"])["totals"]
    return {name: totals[name] for name in DHAT_KEYS}


@pytest.mark.parametrize("name", COMMANDS)
def test_figures_equal_those_of_dhat(name, tmp_path):
    env = {"HOME": tmp_path, "PERL_HASH_SEED": 1,
           "LD_PRELOAD": program("bare_environment.c", "-shared", "-fPIC")}
    expected = by_dhat(tmp_path, *COMMANDS[name], env=env)
    assert expected["allocations"] > 5000
    assert by_heapsake(*COMMANDS[name], env=env) == expected


def test_dhat_counts_an_empty_block_as_one_byte(tmp_path):
    path = program("scripted.cpp", "-fsized-deallocation")
    script = "0 malloc 0 0 block .\n0 malloc 1 0 block .\n0 exit 0 0 - .\n"
    theirs, ours = by_dhat(tmp_path, path, input=script), by_heapsake(path, input=script)
    assert {name: theirs[name] - ours[name] for name in DHAT_KEYS} == {
        "allocations": 0, "allocated_bytes": 2, "peak_bytes": 2, "unfreed_blocks": 0,
        "unfreed_bytes": 2}

"""Programs with no fault get no leak, growth or fragmentation."""
import pytest
from explaining import explained, of_kind, screen_of
from support import SOURCE, program

WORKLOADS = SOURCE / "bench" / "workloads"
FAULTS = "leak", "cycle", "growth", "fragmentation"
REAL = {
    "python": [
        "env", "PYTHONMALLOC=malloc", "/usr/bin/python3", "-c",
        "import json\nfor i in range(600): json.loads(json.dumps([{'n': n} for n in range(500)]))"
    ],
    "perl": ["perl", WORKLOADS / "words.pl"],
    "sqlite": [
        "sqlite3", ":memory:", "create table t(k integer primary key, v); with recursive n(i) as "
        "(select 1 union all select i + 1 from n where i < 400000) "
        "replace into t select i % 20000, hex(randomblob(100)) from n"
    ],
    "jq": ["jq", "-n", "reduce range(1500) as $i (0; . + ([range(200) | {n: .}] | length))"],
    "node":
    ["node", "-e", "for (let i = 0; i < 1e5; i++) JSON.stringify({i, b: Buffer.alloc(100)})"],
    "php": ["php", "-r", "for ($i = 0; $i < 2000000; $i++) $a[$i % 1000] = md5($i);"],
    "bash": ["bash", "-c", "for ((i = 0; i < 50000; i++)); do x=a$i; done"],
    "a pipeline": ["sh", "-c", "seq 1000000 | sort -n | gzip | wc -c"],
}


@pytest.mark.parametrize("name", REAL)
def test_real_programs(trace, name):
    document = explained(trace, *REAL[name])
    assert document["complete"] and of_kind(document, *FAULTS) == []
    screen_of(trace)


@pytest.mark.parametrize("case, holder", [("cache_that_fills_early", "cache.entries_"),
                                          ("cache_that_fills_halfway", "cache.entries_"),
                                          ("cache_of_few_keys", "cache"),
                                          ("table_loaded_once", "table"), ("batches", "batch"),
                                          ("swinging_queue", "queue"),
                                          ("tables_loaded_in_steps", None),
                                          ("busy_workers", "cache.entries_")])
def test_services_that_fill_swing_or_stay_level(trace, case, holder, allocator):
    document = explained(trace, program("explain/services.cpp"), case,
                         options=["--allocator", allocator])
    assert of_kind(document, *FAULTS, "spike") == []
    assert holder in (None, of_kind(document, "holder")[0]["member"])

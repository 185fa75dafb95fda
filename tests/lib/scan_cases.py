"""The cases of scan/lost.c and scan/hits.c in tests/programs, and what each must give."""
from heaps import ask, assert_has

# How many blocks each case of lost.c loses.
LOST = {
    "stale_in_hook_frames": 1, "stale_in_dead_stack": 1, "stale_in_joined_thread": 1,
    "stale_in_joined_threads_data": 1, "stale_in_running_thread": 1, "stale_in_freed_block": 1,
    "stale_in_ended_main_thread": 1, "stale_in_sleeping_threads_register": 1, "before_top": 1,
    "before_free_chunks": 2, "before_free_chunks_in_other_arena": 2, "of_every_size": 35,
}

NOWHERE = dict.fromkeys(["live", "stack", "static", "mapping", "residue"], 0)
# Where each case of hits.c leaves its marker.
PLACES = {
    "live": "live", "live_and_huge": "live", "slack": "live",
    "stack": "stack", "other_stack": "stack",
    "global": "static", "thread_local_data": "static", "other_thread_local_data": "static",
    "mapping": "mapping", "shared_mapping": "mapping", "read_only_mapping": "mapping",
    "moved_mapping": "mapping", "file_mapping": "mapping", "program_break": "mapping",
    "freed_block": "residue", "freed_in_other_arena": "residue", "dead_stack": "residue",
    "other_dead_stack": "residue", "ended_thread": "residue",
}


def subjects(trace, name):
    return ask("why", trace, "--owner", "subject", "--checkpoint", name, "--top", "0")["chains"]


def assert_found_only(sentinel, **places):
    assert_has(sentinel, NOWHERE | places)

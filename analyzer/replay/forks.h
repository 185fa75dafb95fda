/* What a forked child will inherit, from the fork until the child appears. forks.c keeps it. */
#pragma once

#include "replay/image.h"

struct fork_change {
    uint64_t stamp;
    bool live;
    enum {
        OF_BLOCK,
        OF_MAPPING,
        OF_PIECE
    } subject;
    union {
        struct block block;
        struct mapping mapping;
        struct extent piece;
    };
};

struct open_at_fork {
    const char *name;
    bool is_case;
};

struct fork {
    const struct process *parent;
    uint64_t stamp;
    uint32_t child_pid; /* if known */
    bool under_way, claimed;
    struct block_table blocks;
    /* Those of its blocks, copied since the parent's image may end before the child's begins. */
    source_list sources;
    call_paths call_paths;
    struct map source_by_parents, path_by_parents;
    struct mappings mappings;
    extent_set pieces, heap_pages;
    struct residue residue;
    ARRAY(struct fork_change) changes;
    ARRAY(struct open_at_fork) phases;
    named_roots roots;
    root_regions root_regions;
    ARRAY(char) command;
};

/* A keyframe is the replay's state, written out in place of the entries that led to it. These are
 * the tables that it is made of. Most are the replay's own structs; keyframe_layout.c lists the
 * members that are stored, and the rest is worked out again when it is read. */
#pragma once

#include "base/columns.h"
#include "replay/forks.h"

/* A reader numbers calls and stacks anew, since names that were added later may join some. */
enum translation {
    OF_CALLS,
    OF_STACKS,
    TRANSLATIONS
};

struct stored_stack {
    uint32_t parent, call;
};

/* What the translations are made from. Rows are numbered from 1, and from STACK_UNKNOWN + 1. */
struct stored_stacks {
    ARRAY(struct call) calls;
    ARRAY(struct stored_stack) stacks;
};

struct stored_block {
    int64_t gap; /* from the end of the usable bytes of the block before */
    uint64_t size;
    uint32_t slack, source, era, owner, flags;
};

typedef ARRAY(struct stored_block) stored_blocks;
typedef ARRAY(struct extent) extent_list;

/* The memory of an image, of a fork's child or of a checkpoint. */
struct stored_memory {
    stored_blocks blocks;
    ARRAY(struct mapping) mappings;
    extent_list pieces, backings, heap_pages;
    ARRAY(struct erased_hits) erased;
    named_roots roots;
    root_regions root_regions;
};

/* Where an image or a fork has the same. */
struct memory_parts {
    struct block_table *blocks;
    struct mappings *mappings;
    extent_set *pieces, *backings /* or null */, *heap_pages;
    struct residue *residue;
    named_roots *roots;
    root_regions *root_regions;
};

/* All that is needed to build a checkpoint's graph again. */
struct kept_scan {
    uint32_t checkpoint; /* its index */
    bool ended;
    struct stored_memory memory;
    ARRAY(const char *) sentinels;
    uint64_t frees, peak_bytes; /* of the process, until then */
    entry_buffer notes;
};

struct keyed_name {
    uint64_t key;
    const char *name;
};

struct stored_image {
    uint32_t process; /* its index */
    struct image image;
    struct stored_memory memory;
    ARRAY(struct keyed_name) checkpoint_counts;
};

/* One of the three lists has a row. */
struct stored_change {
    uint64_t stamp;
    bool live;
    stored_blocks block;
    ARRAY(struct mapping) mapping;
    extent_list piece;
};

struct stored_fork {
    uint32_t parent; /* the index of its process */
    struct fork fork;
    struct stored_memory memory;
    ARRAY(struct stored_change) changes;
};

struct keyframe {
    struct run run;
    uint64_t clock_stamp, clock_ns, skipped_ids; /* the replay's */
    ARRAY(struct keyed_name) names;
    ARRAY(struct process) processes;
    saved_streams streams;
    ARRAY(struct stored_image) images; /* one for each stream that has begun */
    ARRAY(struct stored_fork) forks;   /* whose child has not appeared */
};

/* keyframe_layout.c */
extern const struct layout stored_stacks_layout, keyframe_layout, stored_change_layout,
    saved_stream_layout, kept_scan_layout;

/* keyframe_memory.c */
struct memory_parts memory_of_image(struct image *image);
struct memory_parts memory_of_fork(struct fork *fork);
struct stored_memory memory_store(struct memory_parts parts);
/* The parts must be empty. The first `inherited_sources` make a block an inherited one. */
void memory_restore(struct memory_parts parts, const struct stored_memory *memory,
                    uint32_t inherited_sources);
void memory_clear(struct memory_parts parts);
struct stored_change change_store(const struct fork_change *change);
struct fork_change change_restore(const struct stored_change *stored);

/* keyframe_check.c: whether the replay can rely on every index in it. */
bool keyframe_is_sound(const struct keyframe *keyframe, struct replay *replay);

/* keyframe_write.c */
void keyframe_write(struct replay *replay, entry_buffer *out);

/* scans.c: builds the graphs of an image's kept scans. It has no memory of its own yet. */
void scans_replay(struct image *image);

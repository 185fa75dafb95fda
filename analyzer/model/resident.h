/* What the kernel's RSS is made of at one checkpoint. docs/resident-memory.md defines the parts. */
#pragma once

#include "model/tally.h"

enum resident_part {
    /* The first four are the heap. */
    PART_LIVE,
    PART_OVERHEAD,
    PART_PINNED,
    PART_KEPT,
    PART_STACKS,
    PART_MAPPINGS,
    PART_STATIC,
    PART_FILES,
    PART_SHIM,
    PART_UNEXPLAINED,
    RESIDENT_PARTS
};

struct pinning_site {
    uint32_t stack;
    struct amount amount;  /* its live blocks on pages that have free bytes */
    uint64_t pinned_bytes; /* its share of those free bytes */
};

struct resident_mapping {
    uint32_t stack;
    uint64_t bytes;
};

enum remedy_kind {
    REMEDY_TRIM,           /* call malloc_trim */
    REMEDY_TRIM_THRESHOLD, /* make glibc shrink its threads' heaps */
    REMEDY_BOTH_TRIMS,
    REMEDY_FEWER_ARENAS,
    REMEDY_DECAY,
    REMEDY_MOVE_SITE,
};

struct remedy {
    enum remedy_kind kind;
    uint64_t bytes;      /* about how much it would take off the RSS */
    const char *setting; /* NAME=VALUE for the environment, with spaces between several; or null */
    uint32_t stack;      /* the site to move */
    size_t count;        /* of the heaps that there are, or of the lines to move */
};

enum {
    RESIDENT_NOTABLE_BYTES = 8 << 20, /* an excess that is worth telling of */
    OCCUPANCY_CELLS = 192,
    OCCUPANCY_STEPS = 8
};

/* How full the heap's resident pages are, in eighths that are rounded up: only 0 is wholly free. */
struct occupancy {
    uint64_t bytes_by_step[OCCUPANCY_STEPS + 1];
    uint64_t cell_bytes;
    size_t cell_count;
    uint8_t cells[OCCUPANCY_CELLS]; /* in order of address */
};

struct resident {
    uint64_t total_bytes; /* 0 if the trace does not have it */
    uint64_t parts[RESIDENT_PARTS];
    uint64_t
        unlisted_bytes; /* unexplained, because the kernel would not say which pages they are */
    struct occupancy occupancy;
    ARRAY(struct pinning_site) pinning_sites;
    ARRAY(struct resident_mapping) mappings; /* the program's anonymous ones, by site; never cut */
    /* Under glibc, the site whose blocks lie above the most free pages, and so keep their heaps
     * from shrinking. `pinned_bytes` has those pages. */
    struct pinning_site topmost_site;
    ARRAY(struct remedy) remedies; /* the largest first */
};

static inline uint64_t resident_free_bytes(const struct resident *resident)
{
    return resident->parts[PART_PINNED] + resident->parts[PART_KEPT];
}

static inline uint64_t resident_heap_bytes(const struct resident *resident)
{
    return resident->parts[PART_LIVE] + resident->parts[PART_OVERHEAD] +
           resident_free_bytes(resident);
}

/* What the RSS has that neither the live blocks nor the tracing explain. */
static inline uint64_t resident_excess_bytes(const struct resident *resident)
{
    return resident->total_bytes - resident->parts[PART_LIVE] - resident->parts[PART_SHIM];
}

/* About the most that some blocks take in any allocator, with their rounding and headers. */
static inline uint64_t room_needed_for(struct amount amount)
{
    enum {
        ROUNDING_DIVISOR = 4,
        SMALLEST_CHUNK_BYTES = 32
    };
    return amount.bytes + amount.bytes / ROUNDING_DIVISOR + amount.blocks * SMALLEST_CHUNK_BYTES;
}

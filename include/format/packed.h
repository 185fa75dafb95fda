/* The records of a packed trace: all of a run's, in replay order. Where a block's address does not
 * matter, its ordinal (1 for the first allocation) identifies it. See docs/trace-format.md. */
#pragma once

#include "format/record.h"

/* A tag's kind is a record_kind. This tag is followed by the image and lane of the next records. */
enum {
    PACKED_SWITCH = 0
};

enum packed_tag {
    /* How the record identifies its block. */
    PACKED_NEWEST = 0x00,  /* an allocation has the next ordinal; else, how many blocks are newer */
    PACKED_NEARBY = 0x10,  /* a zigzag step from the last ordinal that was not a new one */
    PACKED_ADDRESS = 0x20, /* a zigzag step from the last address; an allocation has slack too */
    PACKED_NOTHING = 0x30, /* the address is not that of a live block */
    PACKED_HOW = 0x30,

    PACKED_NEW_STACK = 0x40,
    /* In a record with no stack: a slot of `series` follows, then a step from its ordinal. */
    PACKED_IN_SERIES = 0x40,
    PACKED_NEW_SIZE = 0x80, /* else the size is the last one used with this stack's slot */
};

enum {
    PACKED_SIZE_SLOTS = 1 << 12
};

/* What the next record is relative to. Each entry resets all but `stamp` and `ordinal` to 0. */
struct packed_state {
    uint64_t stamp, ordinal;
    uint64_t nearby, address, stack;
    uint64_t sizes[PACKED_SIZE_SLOTS], series[PACKED_SIZE_SLOTS];
};

/* The made-up address that the replay uses for a block with an ordinal. Ordinals count from 1. */
static inline uint64_t packed_address(uint64_t ordinal)
{
    return ordinal << ADDRESS_UNIT_BITS;
}

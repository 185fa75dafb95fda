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
    PACKED_NEW_SIZE = 0x80, /* else the size is the last one used with this stack's slot */

    /* A record with no stack uses those two bits for more forms. The last two are of version 3. */
    PACKED_IN_SERIES = 0x50, /* a slot of `series`, then a zigzag step from its ordinal */
    PACKED_JUMP = 0x80,      /* the next jump is an age; a number to add to that block's ordinal */
    PACKED_BACK = 0x90,      /* PACKED_PLACES times a zigzag step from one of `left`, plus which */
    PACKED_FORM = 0xf0,
};

enum {
    PACKED_SIZE_SLOTS = 1 << 12,
    PACKED_PLACES = 4,
    PACKED_NEAR = 64, /* a zigzag step below this stays in one place */
};

enum packed_numbers {
    PACKED_IMAGE,
    PACKED_LANE,
    PACKED_STAMP,
    PACKED_ORDINAL,
    /* The entry's bytes end with so many of stamps. Each is how many records come before the one
     * that it is for, since the last such, and a zigzag step. */
    PACKED_STAMP_BYTES,
    PACKED_JUMPS_NUMBER, /* of the ENTRY_JUMPS that it uses */
    PACKED_JUMPS_OFFSET,
};

/* What the next record is relative to. Each entry resets all but `stamp` and `ordinal` to 0. */
struct packed_state {
    uint64_t stamp, ordinal;
    uint64_t nearby, address, stack;
    uint64_t left[PACKED_PLACES]; /* what `nearby` was before its long steps, the latest first */
    uint64_t sizes[PACKED_SIZE_SLOTS], series[PACKED_SIZE_SLOTS];
};

static inline bool packed_are_near(uint64_t from, uint64_t to)
{
    return zigzag((int64_t)(to - from)) < PACKED_NEAR;
}

/* The first of `left` that is near an ordinal, or PACKED_PLACES. */
static inline size_t packed_place_near(const struct packed_state *state, uint64_t ordinal)
{
    size_t place = 0;
    while (place < PACKED_PLACES && !packed_are_near(state->left[place], ordinal))
        place++;
    return place;
}

/* For each ordinal that a field gives. */
static inline void packed_move_to(struct packed_state *state, uint64_t ordinal)
{
    if (!packed_are_near(state->nearby, ordinal)) {
        size_t dropped = packed_place_near(state, ordinal);
        for (size_t i = dropped - (dropped == PACKED_PLACES); i; i--)
            state->left[i] = state->left[i - 1];
        state->left[0] = state->nearby;
    }
    state->nearby = ordinal;
}

/* The made-up address that the replay uses for a block with an ordinal. Ordinals count from 1. */
static inline uint64_t packed_address(uint64_t ordinal)
{
    return ordinal << ADDRESS_UNIT_BITS;
}

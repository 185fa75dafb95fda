/* The records of a packed trace: all of a run's, in the order of their replay. A block goes by its
 * ordinal where its address does not matter. docs/trace-format.md is the specification. */
#pragma once

#include "format/record.h"

/* A tag's kind is a record_kind. After this tag come the image and lane of the next records. */
enum {
    PACKED_SWITCH = 0
};

enum packed_tag {
    /* How the record gives its block. */
    PACKED_NEWEST = 0x00,  /* an allocation has the next ordinal; else, how many blocks are newer */
    PACKED_NEARBY = 0x10,  /* a zigzag step from the last ordinal that was not a new one */
    PACKED_ADDRESS = 0x20, /* a zigzag step from the last address; an allocation has slack too */
    PACKED_NOTHING = 0x30, /* it is no live block */
    PACKED_HOW = 0x30,

    PACKED_NEW_STACK = 0x40,
    /* In a record with no stack: a slot is given, and a step is from that slot's last ordinal. */
    PACKED_IN_SERIES = 0x40,
    PACKED_NEW_SIZE = 0x80, /* else it is that of the last block with a stack of the same slot */
};

enum {
    PACKED_SIZE_SLOTS = 1 << 12
};

/* What the next record is relative to. An entry starts from 0, but for stamp and ordinal. */
struct packed_state {
    uint64_t stamp, ordinal;
    uint64_t nearby, address, stack;
    uint64_t sizes[PACKED_SIZE_SLOTS], series[PACKED_SIZE_SLOTS];
};

/* The address under which the replay knows a block that has an ordinal, which counts from 1. */
static inline uint64_t packed_address(uint64_t ordinal)
{
    return ordinal << ADDRESS_UNIT_BITS;
}

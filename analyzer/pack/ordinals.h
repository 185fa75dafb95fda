/* Chooses how a record names a live block. Every form can name any block; the aim is the one that
 * the program's earlier work has also used, since zstd stores a repeat in a few bits. */
#pragma once

#include "base/entry_bytes.h"
#include "format/packed.h"

enum {
    RECENT_STEP_BITS = 10
};

/* The long steps that were lately possible, by their hashes. Only the writer needs them. */
struct recent_steps {
    uint64_t plain[1 << RECENT_STEP_BITS], in_series[1 << RECENT_STEP_BITS];
    uint64_t last_in_series[PACKED_SIZE_SLOTS]; /* in whichever form it was written */
};

/* The record that is being written. */
struct ordinal_writer {
    struct packed_state *state;
    struct recent_steps *recent;
    entry_buffer *jumps;
    uint8_t *tag, *cursor;
};

/* Writes a block that is close to the newest or to one of the last named. Else returns false. */
bool ordinal_put_near(struct ordinal_writer *writer, uint64_t ordinal);

/* Writes any other. `cluster` is the lowest ordinal of its object, which stays the same in whatever
 * order the object's blocks are freed. */
void ordinal_put_far(struct ordinal_writer *writer, uint64_t ordinal, uint32_t series,
                     uint64_t cluster);

/* The only form for an allocation that takes a live block's place. */
void ordinal_put_step(struct ordinal_writer *writer, uint64_t ordinal);

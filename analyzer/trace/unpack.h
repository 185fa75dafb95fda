/* Reads the records of an ENTRY_PACKED. */
#pragma once

#include "format/packed.h"
#include "trace/merge.h"

struct unpacking {
    struct packed_state state;
    const uint8_t *cursor, *end;
    uint64_t image, lane;
};

void unpack_start(struct unpacking *unpacking, const struct note *entry);

/* Fills in all of the event but its lane, and for a RECORD_NOTE the note. False if the bytes are
 * not a record. There are more while the cursor is short of the end. */
bool unpack_next(struct unpacking *unpacking, struct event *event, struct note *note);

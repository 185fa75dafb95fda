/* Reads the records of an ENTRY_PACKED. */
#pragma once

#include "base/entry_bytes.h"
#include "format/packed.h"
#include "trace/merge.h"

/* The last ENTRY_JUMPS. A zeroed one stands for none. */
struct jumps {
    uint64_t number;
    entry_buffer bytes;
};

void jumps_take(struct jumps *jumps, const struct note *entry);
void jumps_free(struct jumps *jumps);

struct unpacking {
    struct packed_state state;
    const uint8_t *cursor, *end;
    uint64_t image, lane;
    struct entry_bytes stamps, jumps;
    uint64_t records_until_stamp;
    bool lacks_jump;
};

void unpack_start(struct unpacking *unpacking, const struct note *entry, const struct jumps *jumps);

/* Fills in all of the event but its lane, and for a RECORD_NOTE the note. False if the bytes are
 * not a record. There are more while the cursor is short of the end. */
bool unpack_next(struct unpacking *unpacking, struct event *event, struct note *note);

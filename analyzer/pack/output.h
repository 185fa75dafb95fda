/* The packed file. Jumps repeat only over long stretches of a run, so those of many entries are
 * compressed together, and the entries that use them are held back until then. */
#pragma once

#include "trace/writer.h"

enum {
    /* The most bytes of an entry that fits in a frame. */
    OUTPUT_ENTRY_MAX = TRACE_FRAME_MAX - VARINT_MAX - NOTE_HEAD_MAX
};

struct pack_output {
    struct trace_writer writer;
    entry_buffer held, jumps;
    uint64_t jumps_number; /* of the ENTRY_JUMPS that is being filled */
};

void pack_output_start(struct pack_output *output, int fd);
void pack_output_put(struct pack_output *output, const struct note *entry);

/* Whether it is time for pack_output_release. Until then there is room for one more jump. */
bool pack_output_is_full(const struct pack_output *output);

/* Writes the jumps, and then the entries so far, which must include all that use them. */
void pack_output_release(struct pack_output *output);

/* Ends the file, and frees the rest. Returns 0, or the errno of a write that failed. */
int pack_output_finish(struct pack_output *output);

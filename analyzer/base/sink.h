/* Where a trace's entries go next. Readers, filters and writers are joined by these. */
#pragma once

#include "format/trace.h"

struct sink {
    /* The entry's bytes last only for the call. DECODE_PADDING readable ones follow a piece's. */
    void (*put)(void *context, const struct note *entry);
    void *context;
};

#define SINK_PUT(sink, ...) (sink).put((sink).context, &(struct note){__VA_ARGS__})

enum piece_numbers {
    PIECE_IMAGE,
    PIECE_LANE,
    PIECE_SEQUENCE,
    PIECE_OFFSET,
    PIECE_STAMP,
    PIECE_KIND
};

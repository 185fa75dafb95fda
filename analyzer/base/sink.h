/* Where a trace's entries go next. Readers, filters and writers are joined by these. */
#pragma once

#include "format/trace.h"

struct sink {
    /* The entry's bytes last only for the call. DECODE_PADDING readable ones follow a slice's. */
    void (*put)(void *context, const struct note *entry);
    void *context;
};

#define SINK_PUT(sink, ...) (sink).put((sink).context, &(struct note){__VA_ARGS__})

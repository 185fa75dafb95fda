/* Where a trace's entries go next. Readers, filters and writers are joined by these. */
#pragma once

#include "format/trace.h"

struct sink {
    /* The bytes last only for the call. A slice's are followed by DECODE_PADDING readable ones. */
    void (*put)(void *context, const struct note *entry);
    void *context;
};

#define SINK_PUT(sink, ...) (sink).put((sink).context, &(struct note){__VA_ARGS__})

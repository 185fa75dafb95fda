/* Reads a trace, a file or a spool folder, from start to end and passes on its entries. Whatever is
 * whole is read; what is not is described. */
#pragma once

#include "base/error.h"
#include "base/sink.h"

struct trace_reading {
    struct sink sink;
    /* Entries are missing just here. The words are for the user. */
    void (*on_gap)(void *context, const char *reason, bool events_lost);
    void *context;
    void (*on_progress)(uint64_t done, uint64_t total); /* or null */
};

/* Fails only if there is nothing to read. */
int trace_read(const char *path, const struct trace_reading *reading, struct error *error);

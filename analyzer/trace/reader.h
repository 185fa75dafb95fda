/* Reads a trace file or a spool folder from start to end, and passes on its entries. Everything
 * that is intact is read, and each gap is reported. */
#pragma once

#include "base/error.h"
#include "base/sink.h"
#include "format/clock.h"
#include "trace/limits.h"

/* How to wait for more of a run that is still going on. */
struct following {
    void (*on_idle)(void *context); /* called many times a second while there is nothing new */
    void *context;
    enum stamp_clock clock; /* this machine's */
    uint64_t timeout_ns;    /* for a run that has not begun */
};

struct trace_reading {
    struct sink sink;
    /* Called where entries are missing. The reason is in words for the user. */
    void (*on_gap)(void *context, const char *reason, bool events_lost);
    void *context;
    void (*on_progress)(uint64_t done, uint64_t total); /* or null */
    const struct following *following;                  /* or null */
    const enum limit *passed;                           /* or null; once it is set, reading stops */
    const char *copy; /* or null: a file to read in place of the path, which messages still name */
    /* Unless it is null, this is asked after each frame, and may end the reading there. */
    bool (*stops_at)(void *context, uint64_t position, uint64_t next_frame);
    uint32_t *version; /* or null: set to that in the file's header, if there is one */
};

#define STANDARD_INPUT "-"

/* Whether a `record` has this trace file open. */
bool is_being_recorded(int fd);

/* Fails only if there is nothing to read. The path may be STANDARD_INPUT. */
int trace_read(const char *path, const struct trace_reading *reading, struct error *error);

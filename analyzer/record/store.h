/* The trace file of a recording. It writes entries a frame at a time, hands the spool's chunks back
 * once they are stored, and notices if something else moves or overwrites the file. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "record/allowance.h"
#include "record/cap.h"
#include "trace/writer.h"

enum trace_fate {
    TRACE_IN_PLACE,
    TRACE_MOVED,
    TRACE_LOST,
    TRACE_CUT_OFF /* it is in place, but its spool is gone */
};

struct store {
    const char *path;
    int fd, truncation_error;
    bool created, started, overwritten, opens_at_end;
    struct spool *spool;
    struct trace_writer writer;
    uint64_t flushed_at;
    bool has_entries; /* the frame has more than watermarks */
    bool owes_watermark;
    uint64_t watermark;

    bool is_capped;
    bool stopped; /* it could not keep to the cap, and has ended the trace */
    struct cap cap;
    struct allowances allowances;
    uint64_t awaited_at; /* when a lane last waited for it */
};

/* Opens and locks the file. An earlier trace stays whole until store_start. If store_keep_private
 * may be called, others cannot open a new file until the end: a descriptor outlasts a chmod. */
int store_open(struct store *store, const struct record_options *options, bool may_turn_private,
               struct error *error);
void store_start(struct store *store, struct spool *spool);
void store_put(struct store *store, const struct note *entry);

/* Call it after each pass over the spool. It writes what has waited for long, or if `urgent`, all.
 */
void store_poll(struct store *store, bool urgent);

/* Takes every right to the file from all other users. */
void store_keep_private(struct store *store);

/* Whether the program has lately had to wait, so that the next pass should come soon. */
bool store_is_pressed(const struct store *store);

/* Writes the rest. Returns the errno of the first write that failed, or 0. */
int store_finish(struct store *store);

/* Where the trace is now, for the caller to free. Null if it has no name that can be found. */
char *store_place(const struct store *store);

bool path_leads_to(const char *path, const struct stat *file);

/* Checks that the trace is still at its path, since writes to a deleted file succeed. */
enum trace_fate store_find(const struct store *store, struct error *what);

/* Also deletes a file that store_open made, if nothing was stored in it. */
void store_close(struct store *store);

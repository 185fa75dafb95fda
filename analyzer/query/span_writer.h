/* Writes a history's spans, ticks and moments. It runs on a thread of its own while the replay goes
 * on, so it reads nothing but the changes that it is sent. */
#pragma once

#include "query/bundles.h"

enum change_kind {
    BLOCK_BORN,
    BLOCK_INHERITED,
    BLOCK_FREED,
    BLOCK_CHANGED, /* it has another owner, or has lent bytes to a piece or got them back */
    PROCESS_ENDED,
    PHASE_EDGE,
};

/* No two of its wide fields are neighbours. Else the compiler fills both by wide loads from the
 * event, which stall until the replay's narrow stores to that have finished. */
struct span_change {
    uint64_t address;
    uint32_t slot;
    uint32_t group; /* for BLOCK_CHANGED, the index of the owner instead */
    uint64_t stamp;
    uint32_t blocks, process;
    uint64_t bytes; /* for BLOCK_CHANGED, what to add */
    enum change_kind kind;
    bool short_lived;
};

struct span_writer {
    _Alignas(128) struct history *history;
    ARRAY(struct live_blocks) processes;
    ARRAY(uint32_t) continuing; /* later spans, which still have an owner in place of a group */
    struct bundles bundles;
    uint64_t live_bytes;
    uint64_t next_moment; /* a tick with this stamp or a later one begins a moment */
};

/* Consumes a batch of a relay. */
void span_writer_write(void *writer, const void *changes, size_t count);
void span_writer_free(struct span_writer *writer);

/* The half of a history that is a block's comings and goings: spans, ticks and moments. It is
 * written by a thread of its own while the replay goes on, and so reads nothing of the replay's. */
#pragma once

#include "heap/blocks.h"
#include "query/history.h"

enum happening {
    BLOCK_BORN,
    BLOCK_INHERITED,
    BLOCK_FREED,
    BLOCK_CHANGED, /* it has another owner, or has lent bytes to a piece or got them back */
    PROCESS_ENDED,
};

struct entry {
    uint64_t address, stamp;
    uint64_t bytes; /* of a change: what to add */
    uint32_t slot;
    uint32_t lineage; /* of a change: the owner */
    uint32_t blocks, thread;
    uint32_t process;
    enum happening happening;
};

struct live_block {
    uint64_t address, stamp;
    uint32_t span, thread;
};

/* A block is found by its slot in the replay's table, which spares a second search for each event.
 * A checkpoint moves blocks to other slots; those then go by their address. */
struct living {
    ARRAY(struct live_block) by_slot;
    struct block_table moved; /* a block's `size` is its stamp, `site` its span, `era` its thread */
};

struct span_writer {
    _Alignas(128) struct history *history;
    ARRAY(struct living) processes;
    ARRAY(uint32_t) newest;     /* by thread: the span that it began last */
    ARRAY(uint32_t) continuing; /* spans that are left with an owner in place of a lineage */
    uint64_t live_bytes;
};

/* For a relay of entries. */
void span_writer_write(void *writer, const void *entries, size_t count);
void span_writer_free(struct span_writer *writer);

/* The chunks of one lane: the one being filled, and full ("sealed") ones, which stay mapped so that
 * they can be reused once `record` has stored them. Only under --max-size does a
 * lane wait for that. It then keeps every chunk that it has, so that the file stops growing. */
#pragma once

#include "base/sys.h"
#include "format/spool.h"

enum {
    SEALED_MAX = 32
};

struct chunk_mapping {
    struct spool_chunk *chunk;
    uint64_t offset;
};

struct chunks {
    struct chunk_mapping current;
    uint32_t lane;          /* the lane's number, set with its first chunk */
    unsigned oldest, count; /* of `sealed`, a ring */
    struct chunk_mapping sealed[SEALED_MAX];
};

/* Seals the current chunk, if there is one, and starts the next. Null once recording has ended. */
struct spool_chunk *chunks_advance(struct chunks *chunks, enum lane_kind kind, uint64_t stamp);

/* Unmaps them all. The next chunk starts a new lane. */
void chunks_close(struct chunks *chunks);

/* Bytes of the spool that are mapped. */
extern _Atomic size_t chunks_mapped_bytes;

/* The chunks of one lane: the one being filled, and sealed ones kept mapped in the hope that
 * `record` will hand them back. Nothing here waits for it. */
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
    uint32_t lane;          /* its number, from its first chunk on */
    unsigned oldest, count; /* of `sealed`, a ring */
    struct chunk_mapping sealed[SEALED_MAX];
};

/* Seals the current chunk, if there is one, and starts the next. Null once recording has ended. */
struct spool_chunk *chunks_advance(struct chunks *chunks, enum lane_kind kind, uint64_t stamp);

/* Bytes of the spool that are mapped. */
extern _Atomic size_t chunks_mapped_bytes;

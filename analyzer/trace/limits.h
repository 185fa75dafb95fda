/* Limits on the things in a trace that cost far more to replay than the bytes that describe them.
 * Once one is exceeded, reading stops and the trace is refused. docs/limits.md lists them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum limit {
    WITHIN_LIMITS,
    LIMIT_LANES,
    LIMIT_NOTE_BYTES,
    LIMIT_STACK_DEPTH,
    LIMIT_INLINE_DEPTH,
    LIMIT_LOCALS,
    LIMIT_OWNERS,
    LIMIT_LABELS,
    LIMIT_ROOTS,
    LIMIT_PATH_BYTES,
    LIMIT_PHASE_SHARES,
    LIMIT_ROOT_SHARES,
    LIMIT_FORKS,
    LIMIT_FORK_COPIES,
};

/* Stores the first limit that is exceeded in `*passed`. Returns whether none has been so far. */
bool limit_allows(enum limit *passed, enum limit limit, uint64_t amount);

/* Describes the exceeded limit in `error`, and returns -1. */
int limit_explain(enum limit limit, const char *path, struct error *error);

/* The most that a trace may have of each thing whose cost outgrows the bytes that describe it. Once
 * one is passed, the reading stops and the trace is refused. docs/limits.md lists them. */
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
    LIMIT_OWNERS,
    LIMIT_LABELS,
    LIMIT_ROOTS,
    LIMIT_PATH_BYTES,
    LIMIT_PHASE_SHARES,
    LIMIT_ROOT_SHARES,
    LIMIT_FORKS,
    LIMIT_FORK_COPIES,
};

/* `*passed` keeps the first limit that an amount is over. Returns whether there is none so far. */
bool limit_allows(enum limit *passed, enum limit limit, uint64_t amount);

/* Returns -1. */
int limit_explain(enum limit limit, const char *path, struct error *error);

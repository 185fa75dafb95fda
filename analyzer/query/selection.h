/* A filter, applied to a history. */
#pragma once

#include "model/filter.h"
#include "query/history.h"

/* An owner is asked of each span, since blocks change hands; all else, of the whole block. */
enum verdict_bits {
    PROCESS_PASSES = 1,
    BLOCK_PASSES = 2,
    OWNER_PASSES = 4,
    SPAN_CHOSEN = PROCESS_PASSES | BLOCK_PASSES | OWNER_PASSES
};

struct choice {
    const struct history *history;
    const filter *terms;
    uint8_t *verdicts; /* by span */
    bool *processes;   /* whether each passes */
    /* Of those processes together, whatever else the filter says. */
    uint64_t peak_bytes;
    uint32_t peak_tick;
};

/* Fails if the filter names what the run does not have. The message follows the trace's name. */
int choice_make(struct choice *choice, const struct history *history, const filter *terms,
                struct error *error);
void choice_free(struct choice *choice);

/* With which a second replay counts only what is chosen. It refers to the filter. */
struct block_mask selection_mask(const struct choice *choice);
struct hiding choice_hiding(const filter *terms);

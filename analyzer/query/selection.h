/* A filter, applied to a history: for each span, whether the filter takes it. */
#pragma once

#include "query/history.h"

/* The owner is judged for each span, since a retag changes it. The rest is judged for whole blocks.
 */
enum verdict_bits {
    PROCESS_PASSES = 1,
    BLOCK_PASSES = 2,
    OWNER_PASSES = 4,
    SPAN_SELECTED = PROCESS_PASSES | BLOCK_PASSES | OWNER_PASSES
};

struct selection {
    const struct history *history;
    const filter *terms;
    uint8_t *verdicts; /* by span */
    bool *processes;   /* whether each passes */
    /* The peak of those processes together, whatever else the filter says. */
    struct peak peak;
    uint32_t peak_tick;
};

/* Fails if the filter names what the run does not have. The message follows the trace's name. */
int selection_make(struct selection *selection, const struct history *history, const filter *terms,
                   struct error *error);
void selection_free(struct selection *selection);

/* The mask with which a second replay counts only these blocks. It refers to the filter. */
struct block_mask selection_mask(const struct selection *selection);

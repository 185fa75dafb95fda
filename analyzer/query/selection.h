/* A filter, applied to a history: for each span, whether the filter takes it. */
#pragma once

#include "query/parts.h"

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
    /* It looks at these ticks, spelled as in the history: all of those, unless it is of a part. */
    const uint32_t *ticks;
    size_t tick_count;
    bool is_part;
    tick_list numbers; /* of a part's ticks, in the history */
    uint8_t *verdicts; /* by span; null if all that it looks at are selected */
    bool *processes;   /* whether each passes */
    /* The peak of those processes together, whatever else the filter says. */
    struct peak peak;
    uint32_t peak_tick;
    uint32_t measured_tick; /* the peak's, unless selection_measure_when_live moves it */
};

/* Fails if the filter names what the run does not have. The message follows the trace's name. */
int selection_make(struct selection *selection, const struct history *history, const filter *terms,
                   struct error *error);
/* The same for a filter of one term, which has the key of the parts. It is blind to other blocks,
 * so a series of it has only its own in `total_bytes`. */
int selection_of_part(struct selection *selection, const struct parts *parts, const filter *terms,
                      struct error *error);
void selection_free(struct selection *selection);

/* If the filter takes the blocks that were live at some time, or from then on, a breakdown will
 * have their bytes at that time in place of those at the peak. Returns whether it does. */
bool selection_measure_when_live(struct selection *selection);

static inline uint8_t selection_verdict(const struct selection *selection, uint32_t span)
{
    return selection->verdicts ? selection->verdicts[span] : SPAN_SELECTED;
}

/* How many of its ticks come before this many nanoseconds of the run. */
size_t selection_ticks_before(const struct selection *selection, uint64_t time_ns);

/* The mask with which a second replay counts only these blocks. It refers to the filter. */
struct block_mask selection_mask(const struct selection *selection);

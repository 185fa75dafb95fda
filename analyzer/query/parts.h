/* A history's ticks, divided by process, by owner or by phase. With it, a selection of one of those
 * costs as much as its own blocks, where selection_make looks at every block of the run. */
#pragma once

#include "query/history.h"

struct parts {
    const struct history *history;
    enum filter_key key; /* FILTER_PROCESS, FILTER_OWNER or FILTER_PHASE */
    size_t count;        /* of those in the history */
    uint32_t *starts;    /* by their index, and one more: where the ticks of each begin */
    uint32_t *ticks;
};

typedef ARRAY(uint32_t) tick_list;

struct parts parts_make(const struct history *history, enum filter_key key);
void parts_free(struct parts *parts);

/* In order, the ticks of all that a filter takes. Its one term has the key of the parts. */
tick_list parts_select(const struct parts *parts, const filter *terms);

/* A forked child inherits its parent's whole heap, and most often leaves nearly all of it alone. So
 * the blocks that it inherits with one group and size share a span, a bundle, and only a block that
 * it frees or changes gets a span of its own. No filter can tell the blocks of a bundle apart. */
#pragma once

#include "query/history.h"

struct bundles {
    struct map by_kind;    /* those of the inheritance that is under way */
    size_t ticks;          /* how many there were after its latest block */
    uint32_t blocks;       /* inherited so far, in all processes */
    ARRAY(uint32_t) loose; /* the spans of blocks that have left their bundle */
};

/* Adds an inherited block to the history, and returns its span's index. If that is the count of
 * spans, there is no bundle for it yet, and the caller begins the span. */
uint32_t bundles_add(struct bundles *bundles, struct history *history, uint32_t group,
                     struct amount amount);

/* Gives a span that has only this block, which was number `member` of all that were inherited. */
uint32_t bundles_take_out(struct bundles *bundles, struct history *history, uint32_t span,
                          uint32_t member);

/* Once the replay is over, gives those spans their first ticks, beside that of their bundle. */
void bundles_finish(struct bundles *bundles, struct history *history);

/* The one way to add blocks up. A site in `report`, a sample in an export, a row in the viewer and
 * a site that `check` blames are each a tally of some blocks. It is inline, for the replay's inner
 * loop. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/map.h"

struct amount {
    uint64_t blocks, bytes;
};

static inline void amount_add(struct amount *sum, struct amount more)
{
    sum->blocks += more.blocks;
    sum->bytes += more.bytes;
}

static inline struct amount amount_less(struct amount whole, struct amount part)
{
    return (struct amount){whole.blocks - part.blocks, whole.bytes - part.bytes};
}

/* Unsigned sums wrap, so adding this takes the amount away. */
static inline struct amount amount_negated(struct amount amount)
{
    return (struct amount){-amount.blocks, -amount.bytes};
}

/* The most that a total has been so far. */
struct peak {
    uint64_t bytes;
    uint64_t count; /* how many times the total has set a new peak */
};

/* Returns whether the total is a new peak. */
static inline bool peak_update(struct peak *peak, uint64_t total_bytes)
{
    if (total_bytes <= peak->bytes)
        return false;
    *peak = (struct peak){total_bytes, peak->count + 1};
    return true;
}

struct tally {
    struct amount allocated, live;
    struct amount at_peak; /* what was live at peak number `peaks` of the whole heap */
    uint64_t peaks;
    uint64_t short_lived; /* blocks that were freed before their thread allocated another */
};

/* A new peak does not visit every tally. A tally that has not changed since had the same live
 * blocks at that peak as it has now, so it catches up before it changes, and before `at_peak` is
 * read. */
static inline void tally_catch_up(struct tally *tally, uint64_t peaks)
{
    if (peaks > tally->peaks) {
        tally->at_peak = tally->live;
        tally->peaks = peaks;
    }
}

/* Adds to what is live, at a moment when there have been `peaks` peaks. */
static inline void tally_change(struct tally *tally, struct amount change, uint64_t peaks)
{
    tally_catch_up(tally, peaks);
    amount_add(&tally->live, change);
}

/* The same for the whole life of some blocks, where the peak is known beforehand. */
static inline void tally_count_life(struct tally *tally, struct amount amount, bool at_peak,
                                    bool unfreed)
{
    amount_add(&tally->at_peak, at_peak ? amount : (struct amount){0});
    amount_add(&tally->live, unfreed ? amount : (struct amount){0});
}

/* Both have caught up with the same peak. */
static inline void tally_add(struct tally *sum, const struct tally *more)
{
    amount_add(&sum->allocated, more->allocated);
    amount_add(&sum->live, more->live);
    amount_add(&sum->at_peak, more->at_peak);
    sum->short_lived += more->short_lived;
}

static inline bool tally_is_empty(const struct tally *tally)
{
    return !tally->allocated.blocks && !tally->at_peak.bytes && !tally->live.bytes;
}

struct keyed_tally {
    uint64_t key;
    struct tally tally;
};

/* A tally for each key, such as a stack or a thread, in order of first use. Zeroed, it is empty. */
struct tallies {
    ARRAY(struct keyed_tally) list;
    struct map index;
};

static inline struct tally *tallies_at(struct tallies *tallies, uint64_t key)
{
    struct keyed_tally *item = array_keyed(&tallies->list, &tallies->index, key);
    item->key = key;
    return &item->tally;
}

static inline void tallies_free(struct tallies *tallies)
{
    array_free(&tallies->list);
    map_free(&tallies->index);
}

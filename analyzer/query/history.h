/* Every block of a run, with when it was allocated and freed. Filters and the viewer need this,
 * since what they ask of a block may be known only at its end, or the run's. It is the one thing
 * that grows with the number of events: docs/filters.md says by how much.
 *
 * Its clock is the tick, which is one change to the live heap: a span that begins or ends. */
#pragma once

#include "query/live_log.h"
#include "replay/replay.h"

enum {
    HISTORY_SPANS_MAX = 250000000,
    SPAN_FIELD_BITS = 28
};

_Static_assert(HISTORY_SPANS_MAX < 1 << SPAN_FIELD_BITS, "each span may have a group and an extra");

/* A part of a block's life in which its owner and its bytes stay the same. Most have just one. */
struct span {
    uint32_t start, end; /* the ticks at which it begins and ends */
    uint32_t group : SPAN_FIELD_BITS;
    uint32_t continues : 1; /* it is not the first */
    uint32_t outlives : 1;  /* it lasted until its process ended */
    uint32_t has_extra : 1;
    uint32_t is_bundle : 1;           /* see bundles.h */
    uint32_t value : SPAN_FIELD_BITS; /* its bytes, or the index of its extra */

    /* Of the whole block, in its first span. */
    uint32_t inherited : 1, unfreed : 1;
    uint32_t short_lived : 1; /* it was freed before its thread allocated another */
    float lifetime;           /* in stamps */
};

/* For a span that is not the whole life of one block of a usual size. Few are, and the time to
 * make a page follows the memory that spans take. */
struct span_extra {
    uint64_t bytes;
    union {
        uint32_t blocks; /* in a block's first span: 1, or those of a sample or a bundle */
        uint32_t first;  /* in a later span: the index of the first */
    };
    uint32_t last_tick; /* of the whole block, in its first span */
};

/* What is the same for many spans. After the stack come indices in the history's lists. */
struct span_group {
    uint32_t stack, process, thread, owner, phase;
    uint32_t sample_size; /* what each block of a sample asked for, or 0 if unknown */
};

struct history_thread {
    uint32_t process, tid;
};

/* Ties ticks to time. There is one for each run of ticks that are less than a microsecond apart,
 * with no edge of a phase between them. */
struct moment {
    uint64_t stamp;
    uint32_t tick;
};

struct rss_reading {
    uint64_t stamp, bytes;
    uint32_t process;
};

/* Blocks that were inherited one after another. */
struct inheritance {
    uint32_t first_span, blocks;
};

struct history_names {
    ARRAY(const char *) list;
    struct map index;
};

#define TICK_ENDS (UINT32_C(1) << 31)

struct history {
    const struct run *run;
    bool gives_masks;
    ARRAY(struct span_group) groups;
    ARRAY(const struct process *) processes;
    ARRAY(struct history_thread) threads;
    struct map thread_index;             /* by the pair of a process and a thread's number */
    struct history_names owners, phases; /* a phase is a path, or NO_PHASE */
    ARRAY(struct rss_reading) rss;
    ARRAY(struct live_log) checkpoint_logs; /* by process, up to the last that has a checkpoint */

    /* Another thread writes these, so they have cache lines of their own. */
    _Alignas(128) ARRAY(struct span) spans;
    ARRAY(struct span_extra) extras;
    ARRAY(uint32_t) ticks; /* the index of its span, with TICK_ENDS if that ends */
    ARRAY(struct moment) moments;
    ARRAY(struct inheritance) inheritances;
    ARRAY(uint32_t) span_by_inherited; /* for each of their blocks, if it gives masks */
    struct peak peak;
    uint32_t peak_tick;
};

/* Replays a trace into the run and its history. Of the options, it uses progress and question.
 * `gives_masks` keeps what selection_mask needs. */
int history_load(struct history *history, struct run *run, const char *path,
                 struct replay_options options, bool gives_masks, struct error *error);
void history_free(struct history *history);

/* How many ticks had passed before this many nanoseconds of the run had. */
uint32_t history_ticks_before(const struct history *history, uint64_t time_ns);

/* The time of the last of this many ticks. */
uint64_t history_time_after(const struct history *history, uint32_t ticks);

static inline uint64_t span_bytes(const struct history *history, const struct span *span)
{
    return span->has_extra ? history->extras.items[span->value].bytes : span->value;
}

static inline uint32_t span_blocks(const struct history *history, const struct span *first)
{
    return first->has_extra ? history->extras.items[first->value].blocks : 1;
}

static inline uint32_t span_last_tick(const struct history *history, const struct span *first)
{
    return first->has_extra ? history->extras.items[first->value].last_tick : first->end;
}

/* The size of each block that a first span stands for. */
static inline uint64_t span_block_size(const struct history *history, const struct span *first)
{
    uint64_t bytes = span_bytes(history, first), blocks = span_blocks(history, first);
    return history->groups.items[first->group].sample_size ?: (blocks > 1 ? bytes / blocks : bytes);
}

static inline struct span *span_first(const struct history *history, const struct span *span)
{
    return span->continues ? &history->spans.items[history->extras.items[span->value].first]
                           : (struct span *)span;
}

/* For a history that is being written: gives a span an extra, unless it has one. */
static inline struct span_extra *span_extra(struct history *history, struct span *span)
{
    if (!span->has_extra) {
        array_push(&history->extras, {span->value, .blocks = 1});
        span->value = history->extras.count - 1;
        span->has_extra = true;
    }
    return &history->extras.items[span->value];
}

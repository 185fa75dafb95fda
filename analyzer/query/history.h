/* Every block of a run, with when it came and went. A filter needs this, since what it asks of a
 * block is known only at the block's end, or the run's. It alone grows with the number of events:
 * by 40 bytes a block. */
#pragma once

#include "model/run.h"

enum {
    HISTORY_SPANS_MAX = 250000000
};

/* A part of a block's life in which its owner and its bytes stay the same. Most have just one. */
struct span {
    uint32_t start,
        end; /* ticks: it is live once more than `start` and at most `end` have passed */
    uint32_t lineage;
    union {
        uint32_t blocks; /* that it stands for, if it is its block's first */
        uint32_t first;  /* or else which one is */
    };
    uint64_t bytes : 56;
    uint64_t continues : 1; /* it is not the first */
    uint64_t outlives : 1;  /* it lasted until its process ended */

    /* Of the whole block, in its first span. */
    uint64_t inherited : 1, unfreed : 1;
    uint64_t temporary : 1; /* it was freed before its thread allocated another */
    uint32_t last_tick;
    float lifetime; /* in stamps */
};

/* All that spans share. Each field but the stack is an index in the history. */
struct lineage {
    uint32_t stack, process, thread, owner, phase;
    uint32_t sample_size; /* no index: what each block of a sample asked for, or 0 if unknown */
};

struct history_thread {
    uint32_t process, tid;
};

/* The first tick with a later stamp than the moment before. */
struct moment_of_tick {
    uint64_t stamp;
    uint32_t tick;
};

struct rss_reading {
    uint64_t stamp, bytes;
    uint32_t process;
};

struct history_names {
    ARRAY(const char *) list;
    struct map index;
};

#define TICK_ENDS (UINT32_C(1) << 31)

struct history {
    const struct run *run;
    ARRAY(struct lineage) lineages;
    ARRAY(const struct process *) processes;
    ARRAY(struct history_thread) threads;
    struct map thread_index;             /* by the pair of a process and a thread's number */
    struct history_names owners, phases; /* a phase is a path, or NO_PHASE */
    ARRAY(struct rss_reading) rss;

    /* Another thread writes these, so they have cache lines of their own. */
    _Alignas(128) ARRAY(struct span) spans;
    ARRAY(uint32_t) ticks; /* the span that begins at each, or with TICK_ENDS that ends */
    ARRAY(struct moment_of_tick) moments;
    uint64_t peak_bytes;
    uint32_t peak_tick;
};

/* Replays a trace into both. Only the options' progress and question count. */
int history_load(struct history *history, struct run *run, const char *path,
                 struct replay_options options, struct error *error);
void history_free(struct history *history);

/* How many ticks had passed before this many nanoseconds of the run had. */
uint32_t history_ticks_before(const struct history *history, uint64_t time_ns);

/* The time of the last of this many ticks. */
uint64_t history_time_after(const struct history *history, uint32_t ticks);

/* The size of each block that a first span stands for. */
static inline uint64_t span_block_size(const struct history *history, const struct span *first)
{
    return history->lineages.items[first->lineage].sample_size
               ?: (first->blocks > 1 ? first->bytes / first->blocks : first->bytes);
}

static inline const struct span *span_first(const struct history *history, const struct span *span)
{
    return span->continues ? &history->spans.items[span->first] : span;
}

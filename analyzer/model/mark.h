/* A mark is what a sampled run has in place of a checkpoint: a named moment, with the estimated
 * live bytes of each stack. Nothing is scanned, so no rule can be judged by one. */
#pragma once

#include "model/tally.h"

/* With a phase's path after them, these name its edges. */
#define MARK_PHASE_BEGIN "begin:"
#define MARK_PHASE_END "end:"

enum mark_kind {
    MARK_NAMED,
    MARK_PERIODIC,
    MARK_START, /* of the image */
    MARK_END
};

/* What some samples stand for. Samples are independent, so the variances of their bytes add up. */
struct estimate {
    struct amount amount;
    double variance;
};

static inline void estimate_add(struct estimate *sum, struct estimate more)
{
    amount_add(&sum->amount, more.amount);
    sum->variance += more.variance;
}

/* The live samples of one stack that were allocated after the same mark. */
struct mark_share {
    uint32_t stack; /* with the frames that --hide takes out */
    uint32_t after; /* that mark's number, or 0 if they were inherited */
    struct estimate live;
};

struct mark {
    const char *name;
    enum mark_kind kind;
    uint32_t number, occurrence; /* from 1: among all marks, and among those of its name */
    uint64_t stamp;
    struct estimate live;
    ARRAY(struct mark_share) shares;
};

struct marks {
    ARRAY(struct mark) list; /* in order; a long run keeps only some */
    uint32_t count;          /* with those that were dropped */
};

struct mark_pair {
    const struct mark *from, *to;
};

/* Whether a user's NAME, or NAME#N for its Nth occurrence, means this mark. */
bool mark_matches(const struct mark *mark, const char *wanted);

/* The last pair with these names, or nulls. With no `from` it is the mark before `to`. With no `to`
 * it is the last one before the end, unless that would leave only the start to compare with. */
struct mark_pair marks_choose(const struct marks *marks, const char *from, const char *to);

/* The last listed mark with the name of one that is listed. */
const struct mark *marks_last_of_name(const struct marks *marks, const struct mark *mark);

/* The highest number of a listed mark that is at most `number`, or 0. */
uint32_t marks_at_most(const struct marks *marks, uint32_t number);

/* How far an estimate with this variance may be from the truth, about 19 times in 20. */
uint64_t estimate_margin(double variance, uint64_t sample_bytes);

void marks_free(struct marks *marks);

/* The one way to say which blocks are wanted: by a user's filters, by the options of `export` and
 * `why`, or by a broken rule. A block must pass every term. docs/filters.md defines them.
 *
 * The functions here judge what is known while a trace is replayed. The terms on times, sizes and
 * threads are judged afterwards, by query/selection.h. A zeroed filter takes every block. */
#pragma once

#include "base/error.h"
#include "model/run.h"
#include "model/stack_pattern.h"

enum filter_key {
    FILTER_ALLOCATED,
    FILTER_FREED,
    FILTER_LIVE,
    FILTER_SIZE,
    FILTER_LIFETIME,
    FILTER_PHASE,
    FILTER_OWNER,
    FILTER_THREAD,
    FILTER_PROCESS,
    FILTER_UNDER,
    FILTER_NOT_UNDER,
    FILTER_HIDE,
    FILTER_KEYS, /* that a user can give by name; commands add the next two themselves */
    FILTER_DURING = FILTER_KEYS, /* the time in which a phase is open */
    FILTER_OCCURRENCE            /* allocated in a phase whose number is in the range */
};

/* As options and in URLs. */
extern const char *const filter_key_names[FILTER_KEYS];

/* Both ends belong to it. Times are nanoseconds, since the run began unless they are lifetimes. */
struct range {
    uint64_t low, high;
};

static inline bool range_has(struct range range, uint64_t value)
{
    return range.low <= value && value <= range.high;
}

enum landmark {
    LANDMARK_NONE,
    LANDMARK_PEAK,
    LANDMARK_END
};

struct term {
    enum filter_key key;
    const char *text; /* the caller's */
    struct range range;
    enum landmark landmark; /* for FILTER_LIVE, in place of a range */
    /* For FILTER_LIVE, as TIME#N: the moment after N of the changes that all have that time. */
    bool counts_changes;
    uint32_t changes;
};

typedef ARRAY(struct term) filter;

/* Whether it leaves out some of the blocks of a process that it takes. */
bool filter_picks_blocks(const filter *terms);

/* The message says what the key takes, and follows its name. */
int filter_add(filter *terms, enum filter_key key, const char *text, struct error *error);

/* Whether it has a time other than 0 with no unit, which counts as seconds. */
bool term_lacks_unit(const struct term *term);

/* Gives a key this text in place of any earlier one, unparsed. A null text changes nothing. */
void filter_set(filter *terms, enum filter_key key, const char *text);
void filter_free(filter *terms);

/* The first term with this key, or null. */
static inline const struct term *filter_find(const filter *terms, enum filter_key key)
{
    return array_find(terms, key, key);
}

static inline const char *filter_text(const filter *terms, enum filter_key key)
{
    const struct term *term = filter_find(terms, key);
    return term ? term->text : NULL;
}

int parse_time_range(const char *text, struct range *range, struct error *error);

static inline bool filter_takes_process(const filter *terms, const struct process *process)
{
    return process_matches(process, filter_text(terms, FILTER_PROCESS));
}

/* This is asked apart from a block's origin, since a retag changes the answer. */
static inline bool filter_takes_owner(const filter *terms, const char *owner)
{
    const char *wanted = filter_text(terms, FILTER_OWNER);
    return !wanted || strcmp(wanted, owner) == 0;
}

/* Whether it takes a moment at which this is the innermost open phase. The path may be null. */
static inline bool filter_takes_moment(const filter *terms, const struct run *run, const char *path)
{
    return run_path_is_within(run, path, filter_text(terms, FILTER_DURING));
}

/* Judges where blocks were allocated, and remembers which frames of one run match each pattern. */
struct origin_matcher {
    const filter *terms;
    const struct run *run;
    ARRAY(struct stack_pattern) patterns; /* by term */
};

bool filter_takes_origin(struct origin_matcher *matcher, const struct origin *origin);
void origin_matcher_free(struct origin_matcher *matcher);

bool term_takes_thread(const struct term *term, const struct thread *thread);

/* Whether the process has the phase, owner or thread that a term names. */
bool term_fits(const struct term *term, const struct process *process);

/* Whether the filter takes the process, and all its terms fit. */
bool filter_fits(const filter *terms, const struct process *process);

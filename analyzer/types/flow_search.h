/* One search along the paths of a function, as flow_paths.c and flow_calls.c share it. */
#pragma once

#include "types/flow_state.h"

enum {
    LAST_RANK = INT32_MAX
};

struct path {
    struct machine_state state;
    const struct function *function;
    bool has_jumped;
    bool is_watched; /* what its instruction does counts for `may_be_cut_up` */
    bool has_left;   /* the watched function */
    unsigned facts;  /* while it waits */
};

struct search {
    struct result_flow *flow;
    /* Inside a callee it is above 0, and only the parameters count. The rest of a function that
     * takes `void *` may be for other types, which it tells apart by another argument. */
    int depth;
    unsigned budget;
    struct reach reach;
    ARRAY(struct path) waiting;
    struct map visits, facts_by_visit;
    unsigned common_facts; /* of the paths that have kept the block */
    bool is_left_alive;    /* by some path */
};

static inline struct moment moment_of(const struct search *search, const struct path *path)
{
    return (struct moment){search->flow, path->function, &path->state};
}

static inline void share_pointer(struct search *search)
{
    search->reach.facts &= ~PATH_ALONE_HAS_IT;
}

struct reach flow_search(struct moment start, int depth);

/* What a callee does with the pointer. */
enum outcome {
    STAYS,
    COMES_BACK, /* as its result */
    IS_RELEASED
};

/* `callee` may be null. A call that never returns releases the block too. */
enum outcome flow_make_call(struct search *search, struct path *path, struct callee *callee);

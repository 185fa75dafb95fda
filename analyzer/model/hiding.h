/* Takes functions out of stacks, so that their callers stand for them. Zeroed, it hides none. */
#pragma once

#include "model/code_role.h"
#include "model/filter.h"

/* How much of a stack that runs through Python is left. Text that shows no more than that thus has
 * one row for a line, however many ways the interpreter and its libraries took from there. */
enum folding {
    FOLD_NOTHING,
    FOLD_INTERPRETER, /* all but the interpreter's own frames */
    FOLD_TO_USER,     /* only the user's frame, and its callers that are as much the user's */
};

/* By stack: what is left of it plus one, or 0 if that has not been worked out. */
typedef ARRAY(uint32_t) stacks_left;

struct hiding {
    enum folding folding;
    stacks_left folded, by_role[ROLE_USER + 1]; /* the second by the least role that stays */
    ARRAY(const char *) patterns;               /* as for a stack_pattern */
    ARRAY(uint32_t) frames;                     /* by frame: what is left of it, plus one */
    stacks_left stacks;
};

/* Whether it hides a function of a frame, counted as for frame_function. */
bool hiding_covers(const struct hiding *hiding, const struct stacks *stacks,
                   const struct frame *frame, uint32_t function);

/* The stack that is left, which may be a new one. */
uint32_t hiding_apply(struct hiding *hiding, struct stacks *stacks, uint32_t stack);

/* The same, but it only folds. */
uint32_t hiding_fold(struct hiding *hiding, struct stacks *stacks, uint32_t stack);

/* What the terms of a filter hide. */
struct hiding hiding_of(const filter *terms);
void hiding_free(struct hiding *hiding);

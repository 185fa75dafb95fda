/* Takes functions out of stacks, so that their callers stand for them. Zeroed, it hides none. */
#pragma once

#include "model/filter.h"

/* How much of a stack that runs through Python is left. Text that shows no more than that thus has
 * one row for a line, however many ways the interpreter and its libraries took from there. */
enum folding {
    FOLD_NOTHING,
    FOLD_INTERPRETER, /* all but the interpreter's own frames */
    FOLD_TO_USER,     /* only the user's frame, and its callers that are as much the user's */
};

struct hiding {
    enum folding folding;
    ARRAY(uint32_t) folded;         /* by stack: what is left, plus one */
    ARRAY(const char *) patterns;   /* as for a stack_pattern */
    ARRAY(uint32_t) frames, stacks; /* by index: what is left of each, plus one */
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

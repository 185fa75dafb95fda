/* Chooses the frame that names a site: the innermost one of the user's own code. Every command and
 * the page go by this one rule. */
#pragma once

#include "model/code_role.h"

struct user_frame {
    /* False if the stack is empty, or is all in the language's runtime. Then the rest describes its
     * innermost frame. */
    bool found;
    size_t index;               /* counted from the innermost function, inlined or not */
    struct stack_cursor cursor; /* stack_next gives this frame, and then its callers */
    enum code_role role;
};

struct user_frame user_frame(const struct stacks *stacks, uint32_t stack);

struct hidden_functions {
    struct map pairs; /* the map_pair of each one's frame, and its index in that frame */
    frame_runs runs;  /* as in name_cache. Once there are any, `pairs` must not change. */
};

void hidden_functions_free(struct hidden_functions *hidden);

/* As user_frame, but a hidden function is neither chosen nor counted. */
struct user_frame user_frame_among(const struct stacks *stacks, uint32_t stack,
                                   struct hidden_functions *hidden);

/* Whether Python's interpreter made the call itself, as for an object. */
bool is_interpreters_call(const struct stacks *stacks, uint32_t stack);

/* Whether the user's frame is a Python line that was importing a module. */
bool user_frame_imports(const struct stacks *stacks, uint32_t stack);

/* Equal for stacks whose user's frame is the same line of the same function or, with no debug info,
 * the same call. */
uint64_t user_frame_key(const struct stacks *stacks, uint32_t stack);

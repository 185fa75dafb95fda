/* Tells whose code a function is, by its module, by where its source lies and by its parsed name.
 */
#pragma once

#include "model/stacks.h"

/* In order of how well such a function names a site. */
enum code_role {
    ROLE_STARTUP = 1,    /* it starts the program or a test, so nothing further out is the user's */
    ROLE_RUNTIME,        /* the language's own library: libc, libstdc++, libc++, Rust's std */
    ROLE_INTERPRETER,    /* Python's own machinery, which the text and the page fold away */
    ROLE_WRAPPER,        /* it only stands in for the allocator, as xmalloc does */
    ROLE_INSTALLED,      /* in a library or a program that the system has installed */
    ROLE_SCRIPT_LIBRARY, /* in a module of Python's standard library, or of node's */
    ROLE_DEPENDENCY, /* compiled in from an installed header, or from a crate that cargo fetched */
    ROLE_USER,
};

/* Of a function of a frame, counted as for frame_function. It is worked out once, and kept. */
enum code_role frame_role(const struct stacks *stacks, const struct frame *frame, uint32_t index);

/* Of the function that stack_next would give. There must be one. */
enum code_role role_at(struct stack_cursor cursor);

/* The text, the page and folded stacks leave a function out if both of these hold: it is the
 * interpreter's own, and the whole stack has Python's frames to tell what it does. */
static inline bool role_is_folded(enum code_role role)
{
    return role == ROLE_INTERPRETER;
}

static inline bool stack_folds(const struct stacks *stacks, uint32_t stack)
{
    return stacks->nodes.items[stack].has_python;
}

/* Whether a function is the language's own, as far as its name alone tells. */
bool is_runtime_function(const char *name);

/* Likewise, whether it only stands in for the allocator. */
bool is_wrapper_function(const char *name);

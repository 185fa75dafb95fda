/* Tells whose code a function is, by its module, by where its source lies and by its parsed name. */
#pragma once

#include "model/stacks.h"

/* In order of how well such a function names a site. */
enum code_role {
    ROLE_RUNTIME = 1, /* the language's own library: libc, libstdc++, libc++, Rust's std */
    ROLE_WRAPPER,     /* it only stands in for the allocator, as xmalloc does */
    ROLE_INSTALLED,   /* in a library or a program that the system has installed */
    ROLE_DEPENDENCY,  /* compiled in from an installed header, or from a crate that cargo fetched */
    ROLE_USER,
};

/* It parses the name, so user_frame.h keeps the answers. */
enum code_role code_role_of(const struct source_frame *frame);

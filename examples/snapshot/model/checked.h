/* What the examples do when memory or a library fails: say so and end. */
#pragma once

#include <err.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Takes the result of an allocation and makes none itself, so each block keeps its call site. */
static inline void *checked(void *allocated)
{
    if (!allocated)
        errx(EXIT_FAILURE, "out of memory");
    return allocated;
}

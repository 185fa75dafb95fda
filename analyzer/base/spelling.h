/* Finds the name that a user most likely meant. */
#pragma once

#include <stddef.h>

struct spelling {
    const char *word;
    const char *nearest; /* of those offered, or null */
    size_t distance;     /* in edits, whatever the letter case */
};

void spelling_offer(struct spelling *spelling, const char *name);

/* Finds the name that a user most likely meant. */
#pragma once

#include <stddef.h>

struct spelling {
    const char *word;
    const char *nearest; /* of those offered, or null */
    size_t distance;     /* in edits, whatever the letter case */
};

void spelling_offer(struct spelling *spelling, const char *name);

/* The end of a message, as a value, so that `.text` can be an argument. */
struct hint {
    char text[160];
};

/* Asks whether the nearest was meant, with `prefix` before it. Empty if it is the word itself, or
 * too far from it to be a slip. */
struct hint spelling_hint(const struct spelling *spelling, const char *prefix);

struct hint spelling_hint_among(const char *word, const char *const *names, size_t count);

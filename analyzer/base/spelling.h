/* Finds the name that a user most likely meant. */
#pragma once

#include <stddef.h>

struct spelling {
    const char *word;
    const char *nearest; /* of those offered, or null */
    size_t distance;     /* in edits, whatever the letter case */
};

void spelling_offer(struct spelling *spelling, const char *name);

/* The end of a message. It is returned by value, so that `.text` can be an argument to printf. */
struct hint {
    char text[160];
};

/* Gives `; did you mean "NEAREST"?`, with `prefix` before the name. It is empty if the nearest name
 * is the word itself, or is too different for the word to be a typo. */
struct hint spelling_hint(const struct spelling *spelling, const char *prefix);

struct hint spelling_hint_among(const char *word, const char *const *names, size_t count);

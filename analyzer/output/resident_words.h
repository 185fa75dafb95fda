/* The wording of the RSS's parts and of the advice on them, on the terms of words.h. */
#pragma once

#include "output/words.h"

extern const struct part_words {
    const char *key;   /* in the JSON */
    const char *title; /* in a table */
    const char *brief; /* after a size in a sentence */
} part_words[RESIDENT_PARTS];

/* "call malloc_trim(0) after freeing: it gives back about 120 MiB" */
char *describe_remedy(const struct run *run, const struct remedy *remedy);

/* Why a part of it is unexplained, if that is more than a little. Else null. */
char *describe_unexplained(const struct process *process, const struct resident *resident);

/* The wording of the RSS's parts and of the advice on them, on the terms of words.h. */
#pragma once

#include "output/words.h"

/* Why free pages below a live block stay resident. */
#define GLIBC_TRIMS_THE_TOP "by itself glibc gives back only the top of a heap"

extern const struct part_words {
    const char *key;     /* in the JSON */
    const char *title;   /* in a table */
    const char *brief;   /* after a size in a sentence */
    const char *meaning; /* for a reader who is new to the title */
} part_words[RESIDENT_PARTS];

/* "128 MiB of free pages, 3.10 MiB in live blocks" */
char *describe_largest_parts(const struct resident *resident);

/* Which site keeps glibc's heaps from shrinking. Null if none does so by much. */
char *describe_topmost_site(const struct run *run, const struct resident *resident);

/* "call malloc_trim(0) after freeing: it gives back about 120 MiB" */
char *describe_remedy(const struct run *run, const struct remedy *remedy);

/* Why a part of it is unexplained, if that is more than a little. Else null. */
char *describe_unexplained(const struct process *process, const struct resident *resident);

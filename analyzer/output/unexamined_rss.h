/* Finds a time in which the RSS was far above the heap, and no checkpoint could tell why. */
#pragma once

#include "model/run.h"

/* A note on the longest such time, on the terms of words.h. Null if there is none. */
char *describe_unexamined_rss(const struct run *run, const struct process *process);

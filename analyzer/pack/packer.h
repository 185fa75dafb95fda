/* Rewrites a trace for keeping. Its report stays the same; what goes is what no report depends on:
 * most addresses, and most of the stamps that only served to order the threads. */
#pragma once

#include "model/run.h"

/* `run` is a replay of the same trace, which tells what each process can do without. */
int pack_trace(const char *path, const struct run *run, int fd,
               void (*on_progress)(uint64_t, uint64_t), struct error *error);

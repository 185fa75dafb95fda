/* Rewrites a trace to be smaller, with the same report. It drops what no report depends on: most
 * addresses, and most of the stamps, which only served to order the threads. */
#pragma once

#include "model/run.h"

/* `run` is a replay of the same trace, which shows what can be dropped from each process. */
int pack_trace(const char *path, const struct run *run, int fd,
               void (*on_progress)(uint64_t, uint64_t), struct error *error);

/* A filter on a trace's entries, which adds function names. It reads the dictionary lanes, and puts
 * an ENTRY_SYMBOL ahead of each frame that has none yet. So `record` stores the names, and a spool
 * or a damaged trace gets them from this machine's files as it is read. */
#pragma once

#include "base/sink.h"

struct symbolizer;

struct symbolizer *symbolizer_new(struct sink next);

/* From now on, a module's path and its debug files are tried first under this folder, such as
 * /proc/PID/root. It is opened at once, and no link leads out of it. False, with errno, if it
 * cannot be opened. */
bool symbolizer_set_root(struct symbolizer *symbolizer, const char *path);

struct sink symbolizer_sink(struct symbolizer *symbolizer);
void symbolizer_free(struct symbolizer *symbolizer);

/* A filter on a trace's entries, which adds function names. It reads the dictionary lanes, and puts
 * an ENTRY_SYMBOL ahead of each frame that has none yet. So `record` stores the names, and a spool
 * or a damaged trace gets them from this machine's files as it is read. */
#pragma once

#include "base/sink.h"
#include "symbols/symbol_file.h"

struct symbolizer;

struct symbolizer *symbolizer_new(struct sink next);

/* From now on, a module's path and its debug files are tried first under this folder, such as
 * /proc/PID/root. It is opened at once, and no link leads out of it. False, with errno, if it
 * cannot be opened. */
bool symbolizer_set_root(struct symbolizer *symbolizer, const char *path);

/* Without this it looks only where the modules were, and in SYSTEM_DEBUG_ROOT. */
void symbolizer_set_search(struct symbolizer *symbolizer, const struct file_search *search);

struct sink symbolizer_sink(struct symbolizer *symbolizer);

/* Reads the types that a checkpoint will need of the frames so far, which the first one would
 * otherwise do all at once. Stops soon after a time of now_ns, and is true if none is left. */
bool symbolizer_work_ahead(struct symbolizer *symbolizer, uint64_t deadline_ns);

/* For a note that is in no slice, as in a packed trace. */
void symbolizer_take_note(struct symbolizer *symbolizer, const struct note *note);

/* Whether the shim names this module's frames itself, as it does Python's and a JIT's. */
bool symbolizer_needs_no_file(struct symbolizer *symbolizer, uint64_t key);

/* Visits the modules that were looked for. `file` is null for one that was not found. */
void symbolizer_each_module(struct symbolizer *symbolizer,
                            void (*visit)(void *context, uint64_t key,
                                          const struct module_identity *identity,
                                          struct symbol_file *file),
                            void *context);

void symbolizer_free(struct symbolizer *symbolizer);

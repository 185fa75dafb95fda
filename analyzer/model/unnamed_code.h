/* Finds the stripped modules whose missing names a user would miss. */
#pragma once

#include "model/run.h"

typedef ARRAY(struct unnamed_module {
    const char *name;
    uint64_t bytes; /* allocated at the sites that it names */
}) unnamed_modules;

/* Whether node ran JavaScript, and no perf map named any of it. */
bool has_unnamed_javascript(const struct stacks *stacks);

/* The modules with unnamed frames and no lines that name a site, the largest first. An installed
 * one must name a notable share, so a helper such as the shell does not count. `process` is a
 * user's --process, or null. The caller frees the array. */
unnamed_modules find_unnamed_modules(const struct run *run, const char *process);

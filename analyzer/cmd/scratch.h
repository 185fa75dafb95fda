/* Temporary files in TMPDIR, which go when the command ends, even by SIGKILL or a crash. Each call
 * exits with a message if it fails. */
#pragma once

#include <stdbool.h>

bool scratch_is_writable(void);

/* A path in a private folder. The first call forks, so it must come before any thread starts. */
const char *scratch_path(const char *name);

/* If `path` is a pipe or "-", copies it to a file that can be read twice, and returns a path to
 * that. So it does for a trace that is being recorded, which --max-size may replace between the
 * readings, though that needs no copy. Otherwise it returns null. */
const char *copy_of_pipe(const char *path);

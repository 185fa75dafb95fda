/* Files that last only as long as the command. Each call gives up if it fails. */
#pragma once

/* A path in a private folder, which is removed at exit with all that has such a path. */
const char *scratch_path(const char *name);

/* The path itself, or for a pipe a scratch copy of what it gives. */
const char *readable_twice(const char *path);

/* Temporary files in TMPDIR, which go when the command ends, even by SIGKILL or a crash. Each call
 * exits with a message if it fails. */
#pragma once

/* A path in a private folder. The first call forks, so it must come before any thread starts. */
const char *scratch_path(const char *name);

/* Returns `path`, unless that is a pipe or "-": then it copies the input to a temporary file, and
 * returns a path to the copy. */
const char *readable_twice(const char *path);

/* A command's output files, one at a time. Each is written as a temporary file and then renamed, so
 * that a failure leaves an earlier one as it was. Each call exits with a message if it fails. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Whether a path, which may be null, is "-". */
bool names_stdout(const char *path);

/* Null or "-" is stdout, which for `binary` output must not be a terminal. */
FILE *output_file_open(const char *path, bool binary);
void output_file_close(FILE *out, const char *path);

/* For a rewritten trace: a new file lets no one read it who cannot read the original. */
FILE *output_file_open_like(const char *path, const char *original);

/* For a file that may replace the only copy of its input: it is on the disk before it does. */
void output_file_close_durably(FILE *out, const char *path);

/* Lets users read an open file as it grows, at PATH.PID.part. That stays after a SIGKILL. */
void output_file_show(FILE *out);

/* Opens a file that must not exist yet. A failure removes it again. */
FILE *output_file_create(const char *path);

/* Opens a file to append to. A failure truncates it to the size that it had. */
FILE *output_file_append(const char *path);

/* Exits if the output `path` is the input `source`, which the message calls `what`. Either path may
 * be null. */
void spare_input(const char *path, const char *source, const char *what);

/* A command's outputs, one at a time. A file is written beside its place and then moved there, so
 * that a failure leaves an earlier one as it was. Each call gives up if it fails. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Whether a path, which may be null, is "-". */
bool names_stdout(const char *path);

/* Null or "-" is stdout, which for `binary` output must not be a terminal. */
FILE *output_file_open(const char *path, bool binary);
void output_file_close(FILE *out, const char *path);

/* The same for a file that must be new. */
FILE *output_file_create(const char *path);

/* The same for a file that is added to. */
FILE *output_file_append(const char *path);

/* Gives up if the output is a file that the command reads. Either may be null. */
void spare_input(const char *path, const char *source, const char *what);

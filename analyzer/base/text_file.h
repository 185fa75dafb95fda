/* Reads text files, which an editor may have saved with a byte-order mark or CRLF line endings. */
#pragma once

#include <stddef.h>

#include "base/error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Its text, without a byte-order mark and with a newline at the end; the caller frees it. Null if
 * it cannot be read, is not text, or is larger than `limit`. */
char *text_file_read(const char *path, size_t limit, struct error *error);

/* Cuts the next line out of such a text, without its line ending. Null at the end. */
char *text_file_line(char **cursor);

/* The first line of a file that contains `text`, or null. The caller frees it. */
char *find_line(const char *path, const char *text);

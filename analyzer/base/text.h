/* Turns the bytes of a trace into text that is safe to show. Results are the caller's to free. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Valid UTF-8: a NUL, and any byte that is not part of a character, is spelled \xNN. */
char *text_from_bytes(const void *bytes, size_t size);

/* The same, with control characters spelled out too, so that a terminal does not act on them. Text
 * wider than `columns` has its middle replaced by an ellipsis; 0 is no limit. */
char *text_for_terminal(const char *text, size_t columns);

/* Quoted, if that is needed for a shell to take it as one word. */
char *text_for_shell(const char *word);

/* Two hexadecimal digits for each byte. */
char *text_in_hex(const void *bytes, size_t size);

/* How many columns printable text takes on a terminal. */
size_t text_width(const char *text);

/* Whether a character changes the direction in which the text after it is shown. */
static inline bool text_reorders(unsigned code)
{
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

#define BLANKS " \t"

/* Cuts the blanks off both ends, in place. The result points into `text`, and is not to be freed.
 */
char *text_trim(char *text);

/* Whether one of the texts, of which some may be null, equals `text`. */
bool is_among(const char *text, const char *const *texts, size_t count);

/* A null text starts with nothing. */
static inline bool starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

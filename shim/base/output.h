/* Where the spool goes: HEAPSAKE_OUTPUT, filled in and made absolute. */
#pragma once

#include "format/path_pattern.h"

/* `entry` is that variable's place in the environment, or null. Returns the folder, or null to
 * trace nothing. If the pattern cannot be filled in, it says why on stderr. */
const char *output_find(char **entry, char **environment, bool is_recorded);

/* Says on stderr that this process is not traced. Signals must be blocked. */
void output_complain(const char *before, const char *subject, size_t size, const char *cause);

/* The lines of KEY=VALUE that tell this trace from the others of its pattern. It may be empty. */
const char *output_labels(void);

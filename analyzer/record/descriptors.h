/* Manages this process's descriptors, so that the program gets just those that it would have
 * untraced. Every descriptor of our own must be close-on-exec. */
#pragma once

#include <sys/resource.h>

/* Keeps our files off descriptors 0 to 2. If one of those was closed, the program still finds it
 * closed. */
void descriptors_fill_standard(void);

/* Closes our copy of every descriptor that the program inherited, but stderr. Then the other end of
 * a pipe notices when the program closes it. */
void descriptors_release_inherited(void);

/* Raises the limit on open files to its maximum, and returns the old limit. */
struct rlimit descriptors_allow_more(void);

/* This process's descriptors, kept so that the program has just those that it would have untraced.
 * Every descriptor of our own must be close-on-exec. */
#pragma once

#include <sys/resource.h>

/* Keeps our files off the numbers of stdin, stdout and stderr. The program still finds closed
 * whichever of them was closed. */
void descriptors_fill_standard(void);

/* Lets go of all that the program has inherited but stderr, so that whoever has the other end of a
 * pipe sees the program close it. */
void descriptors_release_inherited(void);

/* Raises the limit as far as it goes, and returns what it was. */
struct rlimit descriptors_allow_more(void);

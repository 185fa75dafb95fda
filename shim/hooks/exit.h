/* Hooks the orderly ways to end a process image: exit, quick_exit, _exit and daemon. */
#pragma once

#include "writer/lane.h"

enum exit_function {
    BY_EXIT,
    BY_QUICK_EXIT,
    BY_POSIX_EXIT, /* _exit */
    BY_C_EXIT,     /* _Exit */
    BY_DAEMON,
    EXIT_FUNCTIONS
};

/* Audits the heap and takes the checkpoint `exit`, if each is wanted and safe. The calling thread
 * must be inside `function`. */
void exit_examine(enum exit_function function, int status);

/* Takes the last readings, and marks the image as complete if it ends now. Events that still
 * follow, from other threads or from libc's clean-up, are recorded as usual. */
void exit_mark(struct lane *lane, enum image_ending ending);

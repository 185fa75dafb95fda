/* The ways in which a process image ends in good order. */
#pragma once

#include "writer/lane.h"

/* Takes the last readings, and says that the image is whole if it ends now. Events that still
 * follow, from other threads or from libc's clean-up, are recorded as ever. */
void exit_mark(struct lane *lane, enum image_ending ending);

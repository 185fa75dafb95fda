/* Records the frames of a stopped thread, so that the analyzer can tell which function and variable
 * each pointer on its stack or in its registers belongs to. Nothing here affects what is
 * reachable. */
#pragma once

#include "scan/regions.h"

void frames_note(struct lane *lane, const struct regions *regions, const struct parked *thread);

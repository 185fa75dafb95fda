/* Records the frames of the stopped threads, so that the analyzer can tell which function and
 * variable each pointer on a stack or in a register belongs to. Nothing here affects what is
 * reachable. */
#pragma once

#include "scan/regions.h"

void frames_note(struct lane *lane, const struct regions *regions, const struct world *world);

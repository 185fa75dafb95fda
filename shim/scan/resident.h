/* Records the RSS at a checkpoint: how much each mapping adds to it and, for anonymous memory,
 * which pages those are. Only the thread that has stopped the others may use it. */
#pragma once

#include "scan/regions.h"

/* Call it before the sweep, which brings pages of files in. */
void resident_note(struct lane *lane, const struct regions *regions, struct pages *pages);

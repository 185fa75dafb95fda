/* Remembers each live block's slack, its usable size less the size that was asked for, so that a
 * free can tell the second from the first. It takes a byte for every 16 of the heap's small blocks,
 * so only the options that need an exact count of the live bytes use it. Nothing here locks. */
#pragma once

#include "base/sys.h"

/* Both return the slack. They return 0 for a block that cannot be remembered. */
size_t slack_put(const void *block, size_t usable, size_t slack);
size_t slack_get(const void *block, size_t usable);

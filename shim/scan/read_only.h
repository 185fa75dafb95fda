/* Tracks the shared mappings that have been read-only since they were made, such as a database's
 * view of its file. A scan skips those. /proc shows them just like mappings that the program wrote
 * to and then protected, which must be searched. If the table is full, a mapping is searched.
 * Nothing here locks. */
#pragma once

#include "base/sys.h"

void read_only_add(struct span span);

/* Forgets every tracked mapping that overlaps the span. */
void read_only_forget(struct span span);

bool read_only_overlaps(struct span span);

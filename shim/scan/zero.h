/* While scanning is on, a new block starts zeroed: what a recycled block held in its last life
 * would be taken for live payloads and pointers. */
#pragma once

#include "writer/lane.h"

extern _Atomic bool scanning;

void scan_turn_on(struct lane *lane);

/* Zeroes a part of a block, without bringing in pages that were never touched. */
void scan_zero(char *start, size_t size);

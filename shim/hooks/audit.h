/* Asks the allocator how many bytes are in use, and the analyzer compares that with the live
 * blocks. Allocations that no hook sees then show as a difference. Asking takes the allocator's
 * locks and walks its lists, and the program may hold the locks or have corrupted the lists. So a
 * forked copy of the process asks, and is killed if it takes too long. */
#pragma once

#include <stddef.h>

void audit_prepare(void);

/* Turns the audit off, for a process whose traced blocks cannot match its allocator's count. */
void audit_give_up(void);

/* The program has moved the break by this much, which glibc counts as heap that is in use. */
void audit_allow(size_t bytes);

/* Does nothing if asking is unsafe, or if the answer would be unreliable. */
void audit_heap(void);

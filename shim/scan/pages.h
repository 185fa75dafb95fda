/* Reads the process's own memory in a way that fails where a load would fault, and says which pages
 * are worth reading. Only the thread that holds the world stopped may use it. */
#pragma once

#include "scan/regions.h"

struct pages {
    int tid, pagemap, memory; /* two descriptors, negative until needed or if not to be had */
    bool no_bulk_reads, no_scans;
};

struct pages pages_open(void);
void pages_close(struct pages *pages);

/* The first run of pages within `span` that may hold something. It is empty if there is none. */
struct span pages_next_run(struct pages *pages, struct span span, enum backing backing);

/* Returns how many bytes could be read before the first page that could not. */
size_t pages_read(struct pages *pages, uintptr_t address, void *buffer, size_t size);

/* Divides the RSS of a checkpoint into its parts, from the pages that the kernel has in memory, the
 * live blocks, and what the rest of memory is for. */
#pragma once

#include "replay/memory_map.h"

/* Anonymous pages in a row that are resident. */
struct resident_run {
    uint64_t start, end;
    uint64_t bytes_before; /* in all the earlier runs */
};

/* The resident bytes of one mapping of shared memory. */
struct resident_share {
    uint64_t start, bytes;
};

/* What a checkpoint's notes say. A zeroed one is empty. */
struct resident_notes {
    uint64_t page_bytes;
    uint64_t bytes_by_kind[RESIDENT_SHIM + 1];
    ARRAY(struct resident_run) runs; /* in order of address */
    ARRAY(struct resident_share) shared;
    struct map size_classes;
};

/* Takes a NOTE_RESIDENT or a NOTE_SIZE_CLASSES. */
void resident_notes_add(struct resident_notes *notes, const struct note *note);
void resident_notes_free(struct resident_notes *notes);

/* It needs the graph's blocks, but none of its edges. */
void resident_divide(struct resident *resident, const struct resident_notes *notes,
                     const struct memory_map *memory);

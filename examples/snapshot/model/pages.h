/* How a client inspects a snapshot: a summary, then pages. The caller frees the strings, which
 * belong to the owner `pages`. */
#pragma once

#include "snapshot.h"

enum {
    PAGE_CHARACTERS = 8000,
    PREVIEW_CHARACTERS = 180
};

/* A JSON object with each section's size, page count and preview. */
char *snapshot_summary(const struct snapshot *snapshot);

size_t snapshot_page_count(const struct snapshot *snapshot, enum section section);

/* A page, counted from 1; or null, with the reason in `*error`. The snapshot may be null. */
char *snapshot_page(const struct snapshot *snapshot, const char *section, size_t number,
                    const char **error);

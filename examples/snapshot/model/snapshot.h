/* The snapshot that a server keeps of its last request: three sections of text that can be read at
 * any offset. Its blocks belong to the owner `snapshot`. All text is ASCII, a byte a character. */
#pragma once

#include "variant.h"

enum section {
    SECTION_INSTRUCTIONS,
    SECTION_HISTORY,
    SECTION_TOOLS,
    SECTION_COUNT,
};

struct snapshot;

/* The caller keeps its reference to the inputs. The new snapshot becomes the root `snapshot`. */
struct snapshot *snapshot_capture(const struct variant *variant, struct inputs *inputs);

/* Accepts null. */
void snapshot_free(struct snapshot *snapshot);

const char *section_name(enum section section);

size_t snapshot_section_size(const struct snapshot *snapshot, enum section section);

/* At most `limit` characters from `offset`, which is within the section, as a new string. */
char *snapshot_read(const struct snapshot *snapshot, enum section section, size_t offset,
                    size_t limit);

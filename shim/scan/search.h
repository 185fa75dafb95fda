/* Searches for many byte strings at once. Three bytes of each pattern are its anchor, and patterns
 * are dealt into eight groups. For each anchor byte, a table says which groups allow a given value
 * there. Only positions that pass all three tables are compared in full. This calls nothing in
 * libc, whose string functions leave what they read in vector registers: from there a signal would
 * spill it onto the stack, for the next checkpoint to find. */
#pragma once

#include "base/sys.h"
#include "format/spool.h"

enum {
    ANCHOR_BYTES = 3,
    SEARCH_GROUPS = 8,
    /* Readable bytes that a search needs after its input. */
    SEARCH_PADDING = 64,
};

struct pattern {
    const uint8_t *bytes;
    uint32_t size, anchor;
    uint32_t id;
};

struct search {
    /* For the vector search: a byte's groups are low[byte & 15] & high[byte >> 4]. */
    _Alignas(16) uint8_t low[ANCHOR_BYTES][16], high[ANCHOR_BYTES][16];
    uint8_t groups[ANCHOR_BYTES][256];
    size_t count, longest;
    struct pattern patterns[SENTINELS_MAX]; /* pattern N is in group N % SEARCH_GROUPS */
    bool vectors;
};

struct haystack {
    const uint8_t *bytes;
    size_t size;
    size_t searched;   /* matches that end within this many bytes were found before */
    size_t unsearched; /* matches that start within this many of the end are not wanted */
    void (*found)(void *context, uint32_t id, size_t offset);
    void *context;
};

void search_start(struct search *search);
void search_add(struct search *search, uint32_t id, const uint8_t *bytes, size_t size);
void search_run(const struct search *search, const struct haystack *haystack);

/* The same for input with no padding. It reads nothing past the end of the input's last page. */
void search_run_unpadded(const struct search *search, const struct haystack *haystack);

/* The interface between search.c and each processor's vector search. */
void search_confirm(const struct search *search, const struct haystack *haystack, size_t position);
bool search_has_vectors(void);
void search_with_vectors(const struct search *search, const struct haystack *haystack);

/* These two go a byte at a time, to keep the bytes out of vector registers. */
static inline bool bytes_equal(const volatile uint8_t *a, const volatile uint8_t *b, size_t size)
{
    while (size && *a++ == *b++)
        size--;
    return !size;
}

static inline void bytes_copy(volatile uint8_t *to, const volatile uint8_t *from, size_t size)
{
    while (size--)
        *to++ = *from++;
}

/* Frees a payload without wiping it. The marker is OFFSET bytes into it, or all over it. */
#include "cases.h"

#define SHORT_MARKER "16-bytes-marker!"

static void free_with_markers(size_t first, size_t end)
{
    heapsake_sentinel("marker", SHORT_MARKER, 16);
    /* A block between two others, too large for the small bins, gets the most links: four. */
    char *before = malloc(2000), *payload = malloc(2000), *after = malloc(2000);
    for (size_t offset = first; offset < end; offset += 16)
        put_bytes(payload + offset, SHORT_MARKER, 16);
    free(payload);
    heapsake_checkpoint("freed");
    free(before);
    free(after);
}

static void once(void)
{
    size_t offset = strtoul(setting("OFFSET"), NULL, 10);
    free_with_markers(offset, offset + 16);
}

static void repeated(void)
{
    free_with_markers(0, 2000);
}

MAIN(CASE(once), CASE(repeated))

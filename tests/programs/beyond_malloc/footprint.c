/* Three ways to an RSS of 40 MiB and more: growth, fragmentation and a mapping. */
#include "../scan/cases.h"

enum {
    BLOCKS = 40 << 10,
    BLOCK_BYTES = 1 << 10
};

static char *blocks[BLOCKS];

static void fill(size_t one_kept_in)
{
    heapsake_phase_begin("work");
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = memset(malloc(BLOCK_BYTES), 1, BLOCK_BYTES);
    for (size_t i = 0; i < BLOCKS; i++)
        if ((i + 1) % one_kept_in)
            free(blocks[i]);
    heapsake_phase_end();
}

static void grows(void)
{
    fill(1);
}

static void fragments(void)
{
    fill(16);
}

static void maps(void)
{
    heapsake_phase_begin("work");
    heapsake_owner_push("arena");
    memset(map_private((size_t)BLOCKS * BLOCK_BYTES), 1, (size_t)BLOCKS * BLOCK_BYTES);
    heapsake_phase_end();
}

MAIN(CASE(grows), CASE(fragments), CASE(maps))

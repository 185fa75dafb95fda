/* Fills blocks with a sentinel and with pointers to a lost block, frees them, and gets their memory
 * back from one of the allocator's entry points. It fails unless some is indeed reused. */
#include <malloc.h>

#include "cases.h"

enum {
    BLOCKS = 64,
    LOST_BYTES = 7777
};

static const size_t sizes[] = {64, 200, 3000, 20000, 100000, 1500000};
static void *volatile kept[COUNT_OF(sizes)][BLOCKS];

static void fill(char *block, uintptr_t lost)
{
    size_t usable = malloc_usable_size(block), step = usable > 4 * PAGE ? PAGE - 32 : 32;
    for (size_t at = 0; at + 32 <= usable; at += step) {
        put_marker(block + at);
        *(void **)(block + at + MARKER_BYTES) = reveal(lost);
    }
}

NOINLINE static size_t recycle(void *(*allocate)(size_t))
{
    uintptr_t lost = hide(malloc(LOST_BYTES)), old[BLOCKS];
    size_t reused = 0;
    for (size_t kind = 0; kind < COUNT_OF(sizes); kind++) {
        size_t size = sizes[kind], count = size > 4 * PAGE ? 4 : BLOCKS;
        for (size_t i = 0; i < count; i++) {
            old[i] = hide(allocate(size));
            fill(reveal(old[i]), lost);
        }
        for (size_t i = 0; i < count; i++)
            free(reveal(old[i]));
        for (size_t i = 0; i < count; i++) {
            kept[kind][i] = allocate(size - 3);
            for (size_t j = 0; j < count; j++)
                reused += (uintptr_t)kept[kind][i] - (uintptr_t)reveal(old[j]) < size;
        }
    }
    return reused;
}

static void look_after(void *(*allocate)(size_t))
{
    /* Or glibc would map the largest afresh. */
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    watch_marker();
    REQUIRE(recycle(allocate) > 0);
    heapsake_checkpoint("now");
}

static void *zeroed(size_t size)
{
    return calloc(1, size);
}

static void *aligned(size_t size)
{
    return memalign(64, size);
}

static void *grown(size_t size)
{
    return realloc(realloc(malloc(8), size / 2), size);
}

static void by_malloc(void)
{
    look_after(malloc);
}

static void by_calloc(void)
{
    look_after(zeroed);
}

static void by_memalign(void)
{
    look_after(aligned);
}

static void by_realloc(void)
{
    look_after(grown);
}

MAIN(CASE(by_malloc), CASE(by_calloc), CASE(by_memalign), CASE(by_realloc))

#include "replay/allocators.h"

#include "base/text.h"

enum {
    /* Advice must save this much, and a fifth of what the heap has resident. */
    SAVING_BYTES_MIN = 4 << 20,
    SAVING_DIVISOR = 5,
    GLIBC_CACHED_BYTES_MAX = 1032,
    JEMALLOC_SLAB_PAGES_MAX = 7,
    JEMALLOC_SMALL_PAGES = 4,
    MIMALLOC_SLICE_BYTES = 64 << 10
};

/* A slab is the fewest pages that blocks of its size fill exactly. So only one of the pages before
 * a block is a whole number of blocks away from it. */
static struct extent jemalloc_slab(const struct block *block, uint64_t page_bytes)
{
    uint64_t size = block_usable(block), pages = size / MIN(size & -size ?: 1, page_bytes);
    if (size >= JEMALLOC_SMALL_PAGES * page_bytes || pages > JEMALLOC_SLAB_PAGES_MAX)
        return (struct extent){0};
    for (uint64_t start = block->address & -page_bytes, left = pages; left--; start -= page_bytes)
        if ((block->address - start) % size == 0)
            return (struct extent){start, .end = start + pages * page_bytes};
    return (struct extent){0};
}

/* Its own pages are whole slices. Those for larger blocks have several, of which this finds one. */
static struct extent mimalloc_slab(const struct block *block, uint64_t page_bytes)
{
    uint64_t size = MAX(MIMALLOC_SLICE_BYTES, page_bytes), start = block->address & -size;
    return (struct extent){start, .end = start + size};
}

static const struct allocator allocators[] = {
    {"jemalloc", jemalloc_slab, .decay_setting = "MALLOC_CONF=dirty_decay_ms:0,muzzy_decay_ms:0"},
    /* The first name is that of version 2.1 and later, and the second that of 2.0. */
    {"mimalloc", mimalloc_slab,
     .decay_setting = "MIMALLOC_PURGE_DELAY=0 MIMALLOC_DECOMMIT_DELAY=0"},
    {"tcmalloc", .decay_setting = "TCMALLOC_AGGRESSIVE_DECOMMIT=1"},
};

const struct allocator *allocator_of(const struct process *process)
{
    static const struct allocator glibc = {.header_bytes = sizeof(uint64_t)}, unknown;
    if (process->facts.flags & IMAGE_GLIBC)
        return &glibc;
    for (size_t i = 0; i < COUNT_OF(allocators); i++)
        if (starts_with(process->allocator, allocators[i].name))
            return &allocators[i];
    return &unknown;
}

static void offer(struct resident *resident, struct remedy remedy)
{
    if (remedy.bytes >= MAX(SAVING_BYTES_MIN, resident_heap_bytes(resident) / SAVING_DIVISOR))
        array_push(&resident->remedies, remedy);
}

/* malloc_trim gives back every free page, but for those at the top of a thread's heap. `free` does
 * that, unless the threshold has risen with a large block, or small chunks lie unmerged there.
 * And a small chunk in the thread's cache, which no trace shows, can itself be the top. */
static void advise_on_glibc(struct resident *resident, const struct process *process,
                            const struct heap_survey *survey, uint64_t peak_bytes)
{
    bool were_large = process->totals.frees < survey->top_bytes / GLIBC_CACHED_BYTES_MAX / 2;
    offer(resident,
          (struct remedy){REMEDY_TRIM, .bytes = survey->reusable_bytes - survey->top_bytes});
    offer(resident,
          (struct remedy){were_large ? REMEDY_TRIM_THRESHOLD : REMEDY_BOTH_TRIMS, survey->top_bytes,
                          .setting = "GLIBC_TUNABLES=glibc.malloc.trim_threshold=131072:"
                                     "glibc.malloc.mxfast=0"});
    /* One arena needs as much as the heap's peak did, which helps if the threads took turns. Twice
     * that peak leaves room for the headers of small blocks. */
    uint64_t heap = resident_heap_bytes(resident);
    if (survey->heaps > 1 && heap / 2 > peak_bytes)
        offer(resident,
              (struct remedy){REMEDY_FEWER_ARENAS, MIN(heap - peak_bytes, survey->reusable_bytes),
                              "MALLOC_ARENA_MAX=1", .count = survey->heaps});
}

static int by_saving(const void *first, const void *second)
{
    const struct remedy *a = first, *b = second;
    return COMPARE(b->bytes, a->bytes) ?: COMPARE(a->kind, b->kind);
}

void allocator_advise(struct resident *resident, const struct process *process,
                      const struct heap_survey *survey, uint64_t peak_bytes)
{
    const char *decay = allocator_of(process)->decay_setting;
    if (process->facts.flags & IMAGE_GLIBC)
        advise_on_glibc(resident, process, survey, peak_bytes);
    else if (decay)
        offer(resident, (struct remedy){REMEDY_DECAY, survey->reusable_bytes, .setting = decay});
    offer(resident,
          (struct remedy){REMEDY_MOVE_SITE, survey->movable_bytes, .stack = survey->movable_stack,
                          .count = survey->movable_lines});
    array_sort(&resident->remedies, by_saving);
}

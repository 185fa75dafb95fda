#include "replay/residue.h"

#include "format/hash.h"

void residue_add_freed(struct residue *residue, uint64_t start, uint64_t size, uint32_t stack)
{
    struct extent freed = {start, start + size, stack + UINT64_C(1)};
    /* Most blocks take the very place of an earlier one. */
    struct extent *last = (struct extent *)extents_find(&residue->freed, start);
    if (last && last->start == freed.start && last->end == freed.end)
        *last = freed;
    else
        extents_add(&residue->freed, freed);
}

static uint32_t site_at(const struct residue *residue, uint64_t address)
{
    const struct extent *freed = extents_find(&residue->freed, address);
    return freed ? freed->block : 0;
}

static void count_erased(struct residue *residue, struct erased_hits hits)
{
    struct erased_hits *sum = array_keyed(&residue->erased, &residue->erased_index,
                                          hash_number((uintptr_t)hits.sentinel) + hits.site);
    hits.count += sum->count;
    *sum = hits;
}

void residue_add_erased(struct residue *residue, const char *sentinel, uint64_t address,
                        uint64_t count)
{
    count_erased(residue, (struct erased_hits){sentinel, site_at(residue, address), count});
}

static void blame(struct sentinel *sentinel, uint32_t site, uint64_t hits)
{
    if (!site)
        return;
    struct freed_site *freed = array_keyed(&sentinel->freed_sites, &sentinel->freed_index, site);
    *freed = (struct freed_site){site - 1, freed->hits + hits};
}

void residue_blame(const struct residue *residue, struct sentinel *sentinel, uint64_t address)
{
    blame(sentinel, site_at(residue, address), 1);
}

void residue_blame_erased(const struct residue *residue, struct sentinel *sentinel)
{
    ARRAY_EACH (hits, &residue->erased) {
        if (hits->sentinel == sentinel->name) {
            sentinel->erased += hits->count;
            blame(sentinel, hits->site, hits->count);
        }
    }
}

static int by_hits(const void *first, const void *second)
{
    const struct freed_site *a = first, *b = second;
    return COMPARE(b->hits, a->hits) ?: COMPARE(a->stack, b->stack);
}

void residue_rank(struct sentinel *sentinel)
{
    map_free(&sentinel->freed_index);
    array_sort(&sentinel->freed_sites, by_hits);
}

struct residue residue_copy(const struct residue *residue)
{
    struct residue copy = {.freed = extents_copy(&residue->freed)};
    ARRAY_EACH (hits, &residue->erased)
        count_erased(&copy, *hits);
    return copy;
}

void residue_free(struct residue *residue)
{
    extents_free(&residue->freed);
    array_free(&residue->erased);
    map_free(&residue->erased_index);
}

#include "hooks/real.h"

#include "base/lookup.h"

struct real real;

static bool is_allocators(const void *function)
{
    return span_has(host.allocator, (uintptr_t)function);
}

void real_resolve(void)
{
#define RESOLVE(name) real.name = lookup_next(#name).address;
    REAL_FUNCTIONS(RESOLVE)
#undef RESOLVE

    if (!is_allocators(real.valloc))
        real.valloc = NULL;
    if (!is_allocators(real.pvalloc))
        real.pvalloc = NULL;
    if (!is_allocators(real.reallocarray))
        real.reallocarray = NULL;
    /* tcmalloc's debugging build answers too much for an aligned block, or aborts. */
    if (!is_allocators(real.malloc_usable_size) ||
        lookup_in(host.allocator.start, TCMALLOC_DEBUG_SYMBOL).address)
        real.malloc_usable_size = NULL;
}

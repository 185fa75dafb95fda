/* Mixes malloc and free with the allocator's own entry points: mimalloc's, or jemalloc's. */
#include <malloc.h>
#include <string.h>

#include "expect.h"

#ifdef WITH_MIMALLOC
#include <mimalloc.h>
#define OWN_ALLOCATE(size) mi_malloc(size)
#define OWN_RESIZE(block, size) mi_realloc(block, size)
#define OWN_FREE(block, size) mi_free(block)
#else
#include <jemalloc/jemalloc.h>
#define OWN_ALLOCATE(size) mallocx(size, 0)
#define OWN_RESIZE(block, size) rallocx(block, size, 0)
#define OWN_FREE(block, size) sdallocx(block, size, 0)
#endif

static void *filled(void *block, size_t size)
{
    EXPECT(block && malloc_usable_size(block) >= size);
    return memset(block, 'x', size);
}

int main(void)
{
    for (int i = 0; i < 100; i++) {
        char *own = OWN_RESIZE(filled(OWN_ALLOCATE(100), 100), 5000);
        EXPECT(own[99] == 'x');
        OWN_FREE(own, 5000);

        free(filled(OWN_ALLOCATE(200), 200));
        OWN_FREE(filled(malloc(400), 400), 400);
        char *adopted = realloc(filled(OWN_ALLOCATE(800), 800), 3000);
        EXPECT(adopted[799] == 'x');
        free(adopted);
    }
    return 0;
}

/* Calls each of the allocator's own entry points under an owner that is named after the call, and
 * prints the call and the size that it should have recorded. Built with -DBY_DLSYM, it looks each
 * one up. It is a program, and a plugin for hazards/plugin_host.c. */
#include <dlfcn.h>
#include <heapsake.h>
#include <malloc.h>
#include <stdint.h>
#include <string.h>

#include "../hazards/expect.h"

#ifdef BY_DLSYM
#define FUNCTION(name) ((__typeof__(name) *)dlsym(RTLD_DEFAULT, #name))
#else
#define FUNCTION(name) name
#endif

#define HUGE ((size_t)1 << 62)
#define OLD_BYTES 40

enum contents {
    ANY,
    ZEROS,
    KEPT,
    KEPT_THEN_ZEROS,
    TEXT,
};

static void *old;

/* Also leaves freed memory dirty, for the calls that promise zeros. */
static void begin(const char *call, size_t size)
{
    heapsake_owner_push("setup");
    free(memset(malloc(size), 'd', size));
    old = memset(malloc(OLD_BYTES), 'k', OLD_BYTES);
    heapsake_owner_pop();
    heapsake_owner_push(call);
}

static void end(const char *call, size_t size, enum contents contents, char *block)
{
    heapsake_owner_pop();
    EXPECT(block && malloc_usable_size(block) >= size);
    size_t kept = contents == KEPT || contents == KEPT_THEN_ZEROS ? OLD_BYTES : 0;
    for (size_t i = 0; i < kept && i < size; i++)
        EXPECT(block[i] == 'k');
    /* What a block had in its slack stays there. */
    for (size_t i = kept * 2; i < size && (contents == ZEROS || contents == KEPT_THEN_ZEROS); i++)
        EXPECT(block[i] == 0);
    EXPECT(contents != TEXT || strlen(block) == size - 1);
    free(block);
    if (!kept)
        free(old);
    SAY("%s|%zu\n", call, size);
}

#define GIVES(size, contents, block, name, ...) \
    (begin(#name "(" #__VA_ARGS__ ")", size), result = (uintptr_t)FUNCTION(name)(__VA_ARGS__), \
     end(#name "(" #__VA_ARGS__ ")", size, contents, (char *)(block)))
#define MAKES(size, contents, ...) GIVES(size, contents, result, __VA_ARGS__)
#define FREES(name, ...) (begin("nothing", 1), FUNCTION(name)(__VA_ARGS__), heapsake_owner_pop())
#define REFUSES(name, ...) \
    (begin("nothing", 1), result = (uintptr_t)FUNCTION(name)(__VA_ARGS__), heapsake_owner_pop(), \
     free(old))

static uintptr_t result;
static volatile size_t huge = HUGE;

#ifdef WITH_MIMALLOC
#include <mimalloc.h>

#define IN_ANY_HEAP(size, contents, name, ...) \
    (MAKES(size, contents, mi_##name, __VA_ARGS__), \
     MAKES(size, contents, mi_heap_##name, heap, __VA_ARGS__))
#define ALSO_ALIGNED(size, contents, name, ...) \
    (IN_ANY_HEAP(size, contents, name, __VA_ARGS__), \
     IN_ANY_HEAP(size, contents, name##_aligned, __VA_ARGS__, 64), \
     IN_ANY_HEAP(size, contents, name##_aligned_at, __VA_ARGS__, 64, 16))

static void destroy_heaps(void)
{
    mi_heap_t *doomed = FUNCTION(mi_heap_new)(), *merged = FUNCTION(mi_heap_new)();
    heapsake_owner_push("destroyed");
    for (size_t size = 1; size <= 1000; size++) {
        FUNCTION(mi_heap_malloc)(doomed, size);
        FUNCTION(mi_heap_malloc_aligned)(doomed, size, 256);
        FUNCTION(mi_heap_malloc_aligned_at)(doomed, size, 32, 3);
        FUNCTION(mi_free)(FUNCTION(mi_heap_malloc)(doomed, size));
    }
    FUNCTION(mi_heap_malloc)(doomed, 20 << 20);
    heapsake_owner_pop();
    heapsake_owner_push("survivor");
    FUNCTION(mi_heap_malloc)(merged, 777);
    heapsake_owner_pop();
    FUNCTION(mi_heap_destroy)(doomed);
    FUNCTION(mi_heap_delete)(merged);
}

static void call_each(void)
{
    mi_heap_t *heap = FUNCTION(mi_heap_new)();
    char path[4096];
    void *out;
    ALSO_ALIGNED(300, ANY, malloc, 300);
    ALSO_ALIGNED(310, ZEROS, zalloc, 310);
    ALSO_ALIGNED(320, ZEROS, calloc, 32, 10);
    ALSO_ALIGNED(330, KEPT, realloc, old, 330);
    ALSO_ALIGNED(340, KEPT_THEN_ZEROS, rezalloc, old, 340);
    ALSO_ALIGNED(350, KEPT_THEN_ZEROS, recalloc, old, 35, 10);
    IN_ANY_HEAP(100, ANY, malloc_small, 100);
    IN_ANY_HEAP(110, ANY, mallocn, 11, 10);
    IN_ANY_HEAP(120, KEPT, reallocn, old, 12, 10);
    IN_ANY_HEAP(130, KEPT, reallocf, old, 130);
    IN_ANY_HEAP(30, KEPT, realloc, old, 30);
    IN_ANY_HEAP(140, ZEROS, rezalloc, NULL, 140);
    IN_ANY_HEAP(6, TEXT, strdup, "hello");
    IN_ANY_HEAP(4, TEXT, strndup, "hello", 3);
    IN_ANY_HEAP(2, TEXT, realpath, "/.", NULL);
    MAKES(3, TEXT, mi_mbsdup, (const unsigned char *)"hi");
    MAKES(150, ZEROS, mi_zalloc_small, 150);
    MAKES(160, ANY, mi_valloc, 160);
    MAKES(170, ANY, mi_pvalloc, 170);
    MAKES(180, ANY, mi_memalign, 64, 180);
    MAKES(192, ANY, mi_aligned_alloc, 64, 192);
    GIVES(200, ANY, out, mi_posix_memalign, &out, 64, 200);
    GIVES(210, KEPT, old, mi_reallocarr, &old, 21, 10);
    MAKES(33, KEPT, mi_expand, old, 33);
    MAKES(34, KEPT, mi__expand, old, 34);
    MAKES(220, KEPT, mi_reallocarray, old, 22, 10);
    MAKES(230, KEPT_THEN_ZEROS, mi_aligned_recalloc, old, 23, 10, 64);
    MAKES(240, KEPT_THEN_ZEROS, mi_aligned_offset_recalloc, old, 24, 10, 64, 16);
    MAKES(250, ANY, mi_new, 250);
    MAKES(260, ANY, mi_new_nothrow, 260);
    MAKES(270, ANY, mi_new_aligned, 270, 64);
    MAKES(280, ANY, mi_new_aligned_nothrow, 280, 64);
    MAKES(290, ANY, mi_new_n, 29, 10);
    MAKES(400, KEPT, mi_new_realloc, old, 400);
    MAKES(410, KEPT, mi_new_reallocn, old, 41, 10);
    MAKES(420, ANY, mi_heap_alloc_new, heap, 420);
    MAKES(430, ANY, mi_heap_alloc_new_n, heap, 43, 10);
    FREES(mi_free, old);
    FREES(mi_cfree, old);
    FREES(mi_free_size, old, OLD_BYTES);
    FREES(mi_free_aligned, old, 8);
    FREES(mi_free_size_aligned, old, OLD_BYTES, 8);
    FREES(mi_reallocf, old, huge);
    REFUSES(mi_malloc, huge);
    REFUSES(mi_new_nothrow, huge);
    REFUSES(mi_calloc, huge, 8);
    REFUSES(mi_realloc, old, huge);
    REFUSES(mi_reallocarr, &old, huge, 8);
    REFUSES(mi_expand, old, 5000);
    REFUSES(mi_posix_memalign, &out, 3, 200);
    REFUSES(mi_realpath, "/.", path);
    destroy_heaps();
}
#else
#include <jemalloc/jemalloc.h>

static void call_each(void)
{
    MAKES(300, ANY, mallocx, 300, 0);
    MAKES(310, ZEROS, mallocx, 310, MALLOCX_ZERO | MALLOCX_ALIGN(256));
    MAKES(320, KEPT, rallocx, old, 320, 0);
    MAKES(330, KEPT_THEN_ZEROS, rallocx, old, 330, MALLOCX_ZERO);
    MAKES(10, KEPT, rallocx, old, 10, 0);
    GIVES(44, KEPT, old, xallocx, old, 44, 0, 0);
    FREES(dallocx, old, 0);
    FREES(sdallocx, old, OLD_BYTES, 0);
    REFUSES(mallocx, huge, 0);
    REFUSES(rallocx, old, huge, 0);
    REFUSES(xallocx, old, 5000, 0, 0);
}
#endif

void plugin_run(void)
{
    call_each();
}

int main(void)
{
    plugin_run();
    return 0;
}

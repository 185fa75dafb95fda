/* Calls each entry point with awkward arguments, and prints the outcome: a line has the call, the
 * bytes asked for if there is a block or else "null", and errno. */
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <string.h>

#include "expect.h"
#include "heapsake.h"

/* Volatile, or the compiler would refuse the calls or fold them. */
static volatile size_t huge = SIZE_MAX, half = SIZE_MAX / 2 + 1, zero = 0, odd = 24;
static void *volatile none;

static void show(const char *call, size_t size, size_t alignment, void *block)
{
    int error = errno;
    heapsake_owner_pop();
    if (block) {
        EXPECT((uintptr_t)block % alignment == 0 && malloc_usable_size(block) >= size);
        SAY("%s|%zu|%d\n", call, size, error);
    } else {
        SAY("%s|null|%d\n", call, error);
    }
    errno = EDOM;
    free(block);
    EXPECT(errno == EDOM);
}

/* Each call is an owner of its own. */
#define TRY(size, alignment, call) \
    (heapsake_owner_push(#call), errno = EDOM, show(#call, size, alignment, call))

/* The result goes into errno, beside what the call left there. */
static void *posix(size_t alignment, size_t size)
{
    void *block = &block;
    int result = posix_memalign(&block, alignment, size);
    errno = errno * 1000 + result;
    return result ? NULL : block;
}

static void *old_block(void)
{
    heapsake_owner_push("old");
    void *block = malloc(40);
    heapsake_owner_pop();
    errno = EDOM;
    return block;
}

static void try_resizing(void)
{
    TRY(0, 1, realloc(none, zero));
    TRY(33, 1, realloc(none, 33));
    TRY(0, 1, realloc(none, huge));
    TRY(0, 1, realloc(old_block(), zero));
    TRY(39, 1, realloc(old_block(), 39));
    TRY(1 << 20, 1, realloc(old_block(), 1 << 20));
    TRY(0, 1, reallocarray(none, zero, zero));
    TRY(35, 1, reallocarray(none, 5, 7));
    TRY(0, 1, reallocarray(none, half, 2));
    TRY(0, 1, reallocarray(old_block(), zero, 8));
    TRY(800, 1, reallocarray(old_block(), 100, 8));

    void *volatile survivor = memset(old_block(), 'x', 40);
    TRY(0, 1, realloc(survivor, huge));
    TRY(0, 1, reallocarray(survivor, half, 2));
    TRY(0, 1, reallocarray(survivor, huge, 1));
    EXPECT(((char *)survivor)[39] == 'x');
}

static void try_aligning(void)
{
    TRY(100, 128, posix(128, 100));
    TRY(0, 64, posix(64, zero));
    TRY(0, 1, posix(64, huge));
    TRY(10, 1, posix(zero, 10));
    TRY(10, 1, posix(4, 10));
    TRY(10, 1, posix(odd, 10));
    TRY(10, 1, posix(half, 10));
    TRY(128, 64, aligned_alloc(64, 128));
    TRY(100, 64, aligned_alloc(64, 100));
    TRY(0, 64, aligned_alloc(64, zero));
    TRY(0, 1, aligned_alloc(64, huge));
    TRY(48, 1, aligned_alloc(odd, 48));
    TRY(48, 1, aligned_alloc(zero, 48));
    TRY(100, 4096, memalign(4096, 100));
    TRY(0, 64, memalign(64, zero));
    TRY(0, 1, memalign(64, huge));
    TRY(48, 1, memalign(odd, 48));
    TRY(48, 1, memalign(zero, 48));
    TRY(48, 1, memalign(huge, 48));
    TRY(100, 4096, valloc(100));
    TRY(0, 1, valloc(zero));
    TRY(0, 1, valloc(huge));
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        TRY(100, 4096, pvalloc(100));
        TRY(0, 1, pvalloc(zero));
        TRY(0, 1, pvalloc(huge));
        return 0;
    }
    EXPECT(malloc_usable_size(none) == 0);
    TRY(0, 1, malloc(zero));
    TRY(1, 1, malloc(1));
    TRY(1 << 26, 1, malloc(1 << 26));
    TRY(0, 1, malloc(huge));
    TRY(0, 1, malloc(half));
    TRY(0, 1, calloc(zero, zero));
    TRY(0, 1, calloc(zero, huge));
    TRY(21, 1, calloc(3, 7));
    TRY(0, 1, calloc(half, 2));
    TRY(0, 1, calloc(huge, huge));
    try_resizing();
    try_aligning();
    return 0;
}

#include "base/memory.h"

#include <assert.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *must_exist(void *allocated)
{
    if (!allocated) {
        fputs("heapsake: out of memory\n", stderr);
        exit(2);
    }
    return allocated;
}

/* Large arrays are accessed at random, and with small pages each access walks the page tables. The
 * advice covers the whole block, since realloc cannot move a mapping that has been split. */
static void *with_huge_pages(void *block, size_t size)
{
    enum {
        LARGE = 4 << 20
    };
    must_exist(block);
    if (size >= LARGE) {
        size_t offset = (uintptr_t)block % getpagesize();
        madvise((char *)block - offset, malloc_usable_size(block) + offset, MADV_HUGEPAGE);
    }
    return block;
}

void *allocate(size_t count, size_t size)
{
    return with_huge_pages(calloc(count ? count : 1, size), count * size);
}

void *allocate_aligned(size_t count, size_t size)
{
    assert(size && !(size & (size - 1)));
    return memset(with_huge_pages(aligned_alloc(size, count * size), count * size), 0,
                  count * size);
}

void *reallocate(void *items, size_t count, size_t size)
{
    return with_huge_pages(reallocarray(items, count ? count : 1, size), count * size);
}

char *vformat_string(const char *format, va_list arguments)
{
    char *text;
    return must_exist(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_string(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = vformat_string(format, arguments);
    va_end(arguments);
    return text;
}

void *array_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 4);
    return reallocate(items, *capacity, item_size);
}

#include "scan/zero.h"

#include <string.h>
#include <sys/mman.h>

/* From here on it is quicker to drop pages than to read them. */
enum {
    DROP_PAGES_BYTES = 1 << 20
};

_Atomic bool scanning;

void scan_turn_on(struct lane *lane)
{
    if (!scanning && !atomic_exchange(&scanning, true))
        NOTE(lane, .type = NOTE_SCAN_ON);
}

/* Reading a fresh page maps the kernel's shared page of zeros, which is not resident. */
static void zero_dirty_pages(char *start, const char *end)
{
    while (start < end) {
        size_t size = page_down((uintptr_t)start) + page_bytes() - (uintptr_t)start;
        size = size < (size_t)(end - start) ? size : (size_t)(end - start);
        if (*start || memcmp(start, start + 1, size - 1) != 0)
            memset(start, 0, size);
        start += size;
    }
}

void scan_zero(char *start, size_t size)
{
    if (likely(size <= PAGE_BYTES_MIN)) {
        memset(start, 0, size);
        return;
    }
    char *end = start + size;
    char *first = (char *)page_up((uintptr_t)start), *last = (char *)page_down((uintptr_t)end);
    if (size >= DROP_PAGES_BYTES && SYS(SYS_madvise, first, last - first, MADV_DONTNEED) == 0) {
        zero_dirty_pages(start, first);
        start = last;
    }
    zero_dirty_pages(start, end);
}

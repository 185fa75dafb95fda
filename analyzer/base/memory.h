/* Allocation for the analyzer. Running out of memory ends the process with a message and the exit
 * status of an unreadable input, so no caller checks. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_indirect)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* `count` zeroed items. Aligned ones start at a multiple of their size, a power of two. */
void *allocate(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *allocate_aligned(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *reallocate(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
/* Reallocates for at least `wanted` items, with room to grow, and updates `*capacity`. */
void *array_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));
char *format_string(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *vformat_string(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* Returns what a library allocated. If that is null, it ends the process as out of memory. */
void *must_exist(void *allocated) __attribute__((returns_nonnull));

static inline void free_indirect(void *pointer)
{
    free(*(void **)pointer);
}

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *must_exist(void *allocated)
{
    if (!allocated) {
        fputs("heapsake: out of memory\n", stderr);
        exit(2);
    }
    return allocated;
}

void *allocate(size_t count, size_t size)
{
    return must_exist(calloc(count ? count : 1, size));
}

void *reallocate(void *items, size_t count, size_t size)
{
    return must_exist(reallocarray(items, count ? count : 1, size));
}

void *duplicate(const void *items, size_t count, size_t size)
{
    void *copy = reallocate(NULL, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *format_string(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must_exist(length < 0 ? NULL : text);
}

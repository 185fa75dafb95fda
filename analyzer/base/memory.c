#include "base/memory.h"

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

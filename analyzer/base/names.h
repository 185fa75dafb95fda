/* Interned strings: each distinct text has one number and one copy, so equal names are equal
 * pointers. Every one is valid UTF-8, whatever bytes it came from. A zeroed pool is empty. */
#pragma once

#include <assert.h>
#include <stdarg.h>

#include "base/array.h"
#include "base/map.h"

struct names {
    word_list texts;
    struct map by_hash;
};

/* The text's number, counted from 1. */
uint32_t names_intern(struct names *names, const void *bytes, size_t size);

/* The pool's copy of the text. */
const char *names_from(struct names *names, const void *bytes, size_t size);
const char *names_keep(struct names *names, const char *text);
const char *names_format(struct names *names, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *names_vformat(struct names *names, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static inline const char *names_text(const struct names *names, uint32_t number)
{
    assert(number >= 1 && number <= names->texts.count);
    return names->texts.items[number - 1];
}

void names_free(struct names *names);

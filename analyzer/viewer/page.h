/* The viewer's page: one document with its code, its style and its first data inside it. */
#pragma once

#include <stdio.h>

#include "query/history.h"

/* A page that is not `served` cannot ask for views, so it has one of each phase, owner and process.
 */
void page_write(FILE *out, const struct history *history, size_t top, bool served);

/* 128 random bits, in hexadecimal. */
struct secret {
    char text[33];
};

struct secret secret_new(void);

/* The files of page/, by their paths in it, which `embed` compiles in. A null name ends them. */
extern const struct page_file {
    const char *name, *text;
} page_files[];

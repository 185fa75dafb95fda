/* The viewer's page: one document with its code, its style and its first data inside it. */
#pragma once

#include <stdio.h>

#include "query/history.h"

/* Unless it is `served`, it has a view of each phase, owner and process too. */
void page_write(FILE *out, const struct history *history, size_t top, bool served);

/* 128 random bits, in hexadecimal. */
struct secret {
    char text[33];
};

struct secret secret_new(void);

/* The files of page/, which the build puts in the program. A null name ends them. */
extern const struct page_file {
    const char *name, *text;
} page_files[];

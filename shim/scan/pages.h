/* Reads the process's own memory in a way that fails where a load would fault, and says which pages
 * are worth reading. */
#pragma once

#include "base/sys.h"

enum backing {
    BACKING_ANONYMOUS, /* a page that was never touched is zeros */
    BACKING_UNTOUCHED, /* anonymous, and no page of it was touched */
    BACKING_MODULE,    /* a module's file */
    BACKING_FORBIDDEN, /* anonymous and in use, but it allows no access */
    BACKING_FILE,      /* a private mapping of a file of any size */
    BACKING_SHARED_FILE,
    BACKING_SHARED_MEMORY, /* a page that is neither in memory nor in swap is zeros */
};

struct pages {
    uint64_t *entries; /* the caller's buffer for the kernel's data on a batch of pages */
    size_t capacity;
    int tid, pagemap, memory; /* two descriptors; negative until opened, or on failure */
    bool no_bulk_reads, no_scans;
    bool may_use_mincore; /* systemd's usual seccomp filter kills a service that calls it */
};

struct pages pages_open(uint64_t *entries, size_t capacity);
void pages_close(struct pages *pages);

/* The first run of pages within `span` that may hold data; empty if there is none. For a file those
 * are the pages in the page cache or, without mincore, those that the process faulted in. */
struct span pages_next_run(struct pages *pages, struct span span, enum backing backing);

/* Visits the anonymous pages of a span that count in the RSS, in order, until `visit` returns false
 * or the kernel will say no more. Runs may touch. */
typedef bool run_callback(struct span run);
void pages_each_resident(struct pages *pages, struct span span, bool shares_pages,
                         run_callback *visit);

/* The first page that MADV_GUARD_INSTALL has made a guard, or the span's end. */
uintptr_t pages_next_guard(struct pages *pages, struct span span);

/* Returns how many bytes could be read before the first page that could not. */
size_t pages_read(struct pages *pages, uintptr_t address, void *buffer, size_t size);

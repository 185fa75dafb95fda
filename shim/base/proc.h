/* What /proc says of this process. A descriptor is held only during a call. The paths go through
 * thread-self, because the process's own entries are empty once its first thread has ended. */
#pragma once

#include "base/sys.h"

/* Reads the start of a file as a string. Returns its length, which is 0 on any failure. */
size_t proc_read(const char *path, char *text, size_t size);

/* The same, for a file of one of this process's threads. */
size_t proc_read_task(int tid, const char *file, char *text, size_t size);

/* What follows `key` in such a string, or "". */
const char *proc_field(const char *text, const char *key);

/* Visits each thread. Returns 0 or a negative errno. */
int proc_each_task(void (*visit)(int tid, void *context), void *context);

uint64_t proc_rss(void);
uint64_t proc_peak_rss(void);

/* The minor page faults of the children that it has waited for. */
uint64_t proc_child_faults(void);

struct vma {
    struct span span;
    bool readable, writable, shared, anonymous;
    bool untouched; /* nothing of it is in memory or in swap; only known with `residency` */
    const char *path;
};

enum {
    PROC_BUFFER_BYTES = 16 << 10
};

/* Visits each mapping in order of address, until `visit` returns false. Returns 0 or a negative
 * errno. Asking for residency makes the kernel walk the page tables. */
int proc_each_vma(char buffer[PROC_BUFFER_BYTES], bool residency,
                  bool (*visit)(const struct vma *, void *context), void *context);

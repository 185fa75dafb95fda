/* Reads /proc for this process. A descriptor is held only during a call. The paths go through
 * /proc/thread-self, because /proc/self's files are empty once the first thread has ended. */
#pragma once

#include "base/sys.h"

/* Reads the start of a file as a string. Returns its length, which is 0 on any failure. */
size_t proc_read(const char *path, char *text, size_t size);

/* The same, for a file of one of this process's threads. */
size_t proc_read_task(int tid, const char *file, char *text, size_t size);

/* Visits each line, until `visit` returns false. Both functions return 0 or a negative errno. */
typedef bool line_callback(const char *line, void *context);
int proc_each_line(const char *path, line_callback *visit, void *context);

int proc_each_task(void (*visit)(int tid, void *context), void *context);

/* A field that the kernel does not report is 0, unless its comment says otherwise. */
struct proc_status {
    char state;
    unsigned filters; /* how many seccomp filters it has; UINT_MAX if that is unknown */
    unsigned descriptor_slots;
    bool tells_signals; /* whether the masks below are reported: gVisor leaves them out */
    uint64_t blocked, caught, pending, pending_for_process;
    /* Not from getrusage, whose figure survives exec and so includes the launcher's. */
    uint64_t peak_rss;
    uint64_t size, peak_size, data_size; /* address space; data is its private, writable part */
};

/* The status of a thread of this process. A tid of 0 means the calling thread. */
struct proc_status proc_status(int tid);

uint64_t proc_rss(void);

/* The minor page faults of the children that this process has waited for. */
uint64_t proc_child_faults(void);

/* The nanoseconds since this process started, or 0 if that is unknown. */
uint64_t proc_age(void);

struct vma {
    struct span span;
    bool readable, writable, executable, shared, anonymous;
    /* These are only known with `residency`. */
    size_t resident;    /* its part of the RSS */
    bool shares_pages;  /* with another process, as after a fork */
    bool untouched;     /* nothing of it is in memory or in swap */
    bool swapped;       /* some of it is in swap */
    bool has_own_pages; /* pages that are in no file, as after a write to a private mapping */
    bool may_write;     /* it could be made writable */
    const char *path;
};

enum {
    PROC_BUFFER_BYTES = 16 << 10
};

/* Visits each mapping in order of address, until `visit` returns false. Returns 0 or a negative
 * errno. Asking for residency makes the kernel walk the page tables. */
int proc_each_vma(char buffer[PROC_BUFFER_BYTES], bool residency,
                  bool (*visit)(const struct vma *, void *context), void *context);

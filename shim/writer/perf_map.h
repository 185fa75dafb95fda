/* Reads /tmp/perf-PID.map, to which a JIT appends "START SIZE NAME" for each piece of code that it
 * makes. Each line is read once, and only its place in the file is kept. A descriptor is held only
 * during a call. Nothing here allocates from the program's heap, or touches errno. It has one user
 * at a time, unless a comment says otherwise. */
#pragma once

#include <stdatomic.h>

#include "base/sys.h"

struct perf_entry {
    struct span code;
    uint64_t serial; /* a later line has a higher one */
    uint64_t name_offset;
    uint32_t name_hash, name_size;
    int pid; /* whose map has it: a child inherits its parent's entries */
    /* For the caller. They start at 0. */
    uint32_t image, frame : 31, lasting : 1;
};

/* Goes up with each line, and when the entries are dropped. Any thread may read it. */
extern _Atomic uint64_t perf_map_serial;

/* Call it in each new process image. What the file holds by then is an earlier program's, unless
 * the shim was attached. With `inherit`, a forked child keeps the entries of its parent. */
void perf_map_start(bool inherit);

/* Whether there is anything for perf_map_read to do. One system call; any thread may make it. */
bool perf_map_changed(void);

void perf_map_read(void);

/* Any thread may ask. */
bool perf_map_is_empty(void);

/* The latest entry that covers an address, or null. It lasts until the next perf_map_read. */
struct perf_entry *perf_map_find(uintptr_t address);

/* The entry's name, which the caller may change, and which lasts until the next call here. Null if
 * the file no longer has it. */
char *perf_map_name(const struct perf_entry *entry);

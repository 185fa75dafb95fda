/* The program that the shim finds itself in: its modules, its allocator, and the options in its
 * environment. Read once, before the first event, and constant from then on. */
#pragma once

#include "base/sys.h"
#include "format/clock.h"

struct host {
    struct span shim, loader, libc, allocator;
    const char *allocator_path;
    bool allocator_is_libc;
    bool malloc_bypassed;
    /* Relative to a thread's pointer. */
    struct span allocator_tls;
    struct thread_layout thread;      /* all 0 if libc does not tell */
    intptr_t tid_offset, keys_offset; /* two fields of libc's descriptor */
    uintptr_t first_thread, initial_stack;
    char **arguments;
    clock_function *read_clock; /* libc's own, which no preload has faked */

    const char *output; /* an absolute path, or null to trace nothing */
    const char *sentinels;
    uint64_t sample_bytes; /* or 0 to record every block */
    bool bad_sample, scan, no_stacks;
    bool recorded; /* `heapsake record` is draining the spool */
    enum stamp_clock clock;
};

extern struct host host;

void host_discover(void);

static inline uint64_t host_stamp(void)
{
    return stamp_now(host.clock, host.read_clock);
}

static inline uint64_t host_time(void)
{
    return clock_ns(host.read_clock, CLOCK_MONOTONIC);
}

/* The program that the shim is loaded into: its modules, its allocator, and the options in its
 * environment. They are read before an image's first event, and are constant from then on. */
#pragma once

#include "base/sys.h"
#include "format/broker.h"

struct host {
    struct span shim, loader, libc, allocator;
    struct span allocator_library; /* the same, but empty if the allocator is libc */
    struct span entry;             /* the first instructions of the program's _start */
    const char *allocator_path;
    bool allocator_is_libc;
    bool heap_is_glibcs; /* also under libc_malloc_debug.so */
    bool cache_is_tuned; /* a tunable changes glibc's caches of freed chunks */
    bool malloc_bypassed;
    bool attached;             /* the shim was loaded after libc, as `attach` does */
    struct span allocator_tls; /* relative to a thread's pointer */
    uintptr_t first_thread;    /* its pointer; if attached, 0 until that thread is seen */
    uintptr_t initial_stack;
    char **arguments, **first_environment;
    const struct r_debug_extended *namespaces;
    size_t first_namespace_count; /* the program's, and one for each library in LD_AUDIT */

    const char *output; /* an absolute path, or null to trace nothing */
    const char *sentinels, *owner_rules;
    uint64_t sample_bytes;                                      /* or 0 to record every block */
    uint64_t checkpoint_growth_percent, checkpoint_above_bytes; /* or 0 */
    bool checkpoint_after_main, checkpoint_auto;
    bool bad_checkpoint_number;
    bool bad_sample, scan, no_stacks, unaligned_pointers;
    bool has_set_pythonmalloc;   /* heapsake set PYTHONMALLOC, and not the user */
    unsigned recorders_filters;  /* seccomp filters under which `record` could fork and wait */
    bool capped;                 /* `heapsake record` keeps the spool within --max-size */
    bool recorded;               /* `heapsake record` is draining the spool */
    struct broker_ticket broker; /* zeroed if there is none */
};

extern struct host host;

/* Whether code that has no unwind table is where a stack begins. The loader's entry point, which
 * runs the libraries' constructors, has none. Nor has that of a program which was linked with an
 * old glibc, as many of conda's are. */
static inline bool host_is_entry_point(uintptr_t address)
{
    return span_has(host.loader, address) || span_has(host.entry, address);
}

/* Sets `attached` and, unless that is true, all the rest. */
void host_discover(void);

/* The two halves of the rest. */
void host_find_modules(void);
void host_read_options(char **environment);

/* Empties PYTHONMALLOC in an environment, if it is heapsake's setting. */
void host_unset_own_pythonmalloc(char **environment);

void host_notice_thread(uint32_t tid, uintptr_t pointer);

/* How many namespaces the dynamic loader has made so far. */
size_t host_count_namespaces(void);

/* Everything that the shim takes from glibc's private layout. Each fact lists the versions that it
 * was tested on, and is checked at run time. No write into the program's memory depends on one. */
#pragma once

#include <stdatomic.h>

#include "base/sys.h"

/* The word before a block holds the size of its glibc chunk, with flags in the low three bits. Two
 * of the flags give the kind of chunk. The usable size is one word less than that size: for a chunk
 * in an arena on 2.36 to 2.43, and for a chunk with a mapping of its own only from 2.43. */
enum {
    GLIBC_CHUNK_FLAGS = 7,
    GLIBC_CHUNK_KINDS = 4,
    GLIBC_AGREEMENTS_NEEDED = 16
};

/* By kind of chunk: how often the header matched malloc_usable_size; negative after a mismatch. */
extern _Atomic int64_t glibc_size_agreements[GLIBC_CHUNK_KINDS];

static ALWAYS_INLINE size_t glibc_chunk_header(const void *block)
{
    return *(const size_t *)((uintptr_t)block - sizeof(size_t));
}

static ALWAYS_INLINE size_t glibc_size_in_header(size_t header)
{
    return (header & ~(size_t)GLIBC_CHUNK_FLAGS) - sizeof header;
}

static ALWAYS_INLINE _Atomic int64_t *glibc_agreements_of(size_t header)
{
    return &glibc_size_agreements[(header & GLIBC_CHUNK_FLAGS) >> 1];
}

/* A block's usable size, or 0 if this kind of chunk has not passed the check. */
static ALWAYS_INLINE size_t glibc_checked_usable_size(const void *block)
{
    size_t header = glibc_chunk_header(block);
    int64_t agreements = atomic_load_explicit(glibc_agreements_of(header), memory_order_relaxed);
    return likely(agreements >= GLIBC_AGREEMENTS_NEEDED) ? glibc_size_in_header(header) : 0;
}

/* Compares a block's header with malloc_usable_size's answer, and updates the count. */
void glibc_check_usable_size(const void *block, size_t answer);

/* Each thread has a cache of freed chunks (tcache), which mallinfo2 counts as in use: 64 sizes of
 * up to about 1 KiB, with 7 of each up to 2.42 and 16 from 2.43. This bound allows for 30 of each
 * and for the thread's arena. It cannot be checked, so it is not used if a tunable changes the
 * cache. */
enum {
    GLIBC_CACHE_BYTES_MAX = 1 << 20
};

/* Where a thread's descriptor and static thread-local data lie, from the symbols that glibc keeps
 * for debuggers and sanitizers. All 0 if it has none. Tested on 2.36 to 2.43. */
extern struct thread_layout glibc_thread;

void glibc_discover_threads(void);

/* Where a module's `size` bytes of thread-local data lie, relative to a thread's pointer; empty
 * unless they are in the static part. The offset is in the link map, at a place that glibc tells
 * debuggers. A checkpoint checks it by libc's own errno, and uses it only for names. Tested
 * on 2.36 and 2.43.
 */
struct link_map;
struct span glibc_static_thread_locals(const struct link_map *module, size_t size);

/* Whether a thread pointer still has a descriptor, which is recognized by its pointer to its own
 * block of pthread keys. A checkpoint checks this on its own thread. Tested on 2.36 to 2.43. */
bool glibc_is_descriptor(uintptr_t pointer);

/* Where a thread's return value is kept, or null: in the word before its scheduling parameters. It
 * stays there after a join, and when the stack is reused. This is used only to leave that word out
 * of a scan while it still holds what the ended thread returned. Tested on 2.36 to 2.43. */
const uintptr_t *glibc_result_of(uintptr_t pointer);

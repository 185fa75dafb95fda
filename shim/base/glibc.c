#include "base/glibc.h"

#include "base/lookup.h"

_Atomic int64_t glibc_size_agreements[GLIBC_CHUNK_KINDS];
struct thread_layout glibc_thread;

static intptr_t keys_offset, result_offset, tls_offset_field;

void glibc_check_usable_size(const void *block, size_t answer)
{
    size_t header = glibc_chunk_header(block);
    _Atomic int64_t *agreements = glibc_agreements_of(header);
    if (*agreements < 0)
        return;
    if (glibc_size_in_header(header) == answer)
        ++*agreements;
    else
        *agreements = INT64_MIN;
}

void glibc_discover_threads(void)
{
    const uint32_t *descriptor_bytes = lookup_first("_thread_db_sizeof_pthread").address;
    const uint32_t *keys_field = lookup_first("_thread_db_pthread_specific").address;
    void (*static_tls_info)(size_t *, size_t *) = lookup_first("_dl_get_tls_static_info").address;
    if (!descriptor_bytes || !keys_field || !static_tls_info)
        return;
    size_t size, alignment;
    static_tls_info(&size, &alignment);
    glibc_thread = arch_thread_layout(*descriptor_bytes, (intptr_t)size);
    keys_offset = glibc_thread.descriptor + keys_field[2];
    const uint32_t *next_field =
        lookup_first("_thread_db_pthread_schedparam_sched_priority").address;
    result_offset =
        next_field ? glibc_thread.descriptor + next_field[2] - (intptr_t)sizeof(void *) : 0;
    const uint32_t *tls_field = lookup_first("_thread_db_link_map_l_tls_offset").address;
    tls_offset_field = tls_field ? tls_field[2] : 0;
}

struct span glibc_static_thread_locals(const struct link_map *module, size_t size)
{
    const intptr_t *offset = (const intptr_t *)((const char *)module + tls_offset_field);
    /* The loader's marks for "none" and "dynamic" are 0 and small negative numbers. */
    if (!size || !tls_offset_field || !sys_readable((uintptr_t)offset) || *offset <= 0)
        return (struct span){0};
    intptr_t start = arch_thread_locals_start(*offset), end = start + (intptr_t)size;
    return start >= glibc_thread.start && end <= glibc_thread.end ? (struct span){start, end}
                                                                  : (struct span){0};
}

bool glibc_is_descriptor(uintptr_t pointer)
{
    struct span descriptor = {pointer + glibc_thread.descriptor,
                              pointer + glibc_thread.descriptor_end};
    uintptr_t keys = pointer + keys_offset;
    return sys_readable(keys) && span_has(descriptor, *(const uintptr_t *)keys);
}

const uintptr_t *glibc_result_of(uintptr_t pointer)
{
    return result_offset ? (const uintptr_t *)(pointer + result_offset) : NULL;
}

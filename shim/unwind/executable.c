#include "unwind/executable.h"

#include "base/pool.h"
#include "base/proc.h"

enum {
    READINGS_MAX = 256
};

static struct mapping {
    struct span span;
    bool executable;
    _Atomic bool known; /* set last */
} mappings[READINGS_MAX];

static _Atomic size_t readings;

struct buffer {
    struct pool_item item;
    char bytes[PROC_BUFFER_BYTES];
};

static struct pool buffers;

static size_t mapping_count(void)
{
    size_t count = readings;
    return count < READINGS_MAX ? count : READINGS_MAX;
}

void executable_start(void)
{
    for (size_t i = mapping_count(); i--;)
        mappings[i].known = false;
    readings = 0;
}

struct reading {
    uintptr_t address;
    struct mapping *mapping;
    bool shows_code; /* to the kernel, an emulated program's code is only data */
};

static bool take_vma(const struct vma *vma, void *context)
{
    struct reading *reading = context;
    reading->shows_code |= vma->executable && span_has(vma->span, (uintptr_t)take_vma);
    if (span_has(vma->span, reading->address)) {
        reading->mapping->span = vma->span;
        reading->mapping->executable = vma->executable;
    }
    return true;
}

static const struct mapping *read_mapping(uintptr_t address)
{
    size_t index = readings++;
    struct buffer *buffer = index < READINGS_MAX ? pool_take(&buffers, sizeof *buffer) : NULL;
    if (!buffer)
        return NULL;
    struct mapping *mapping = &mappings[index];
    struct reading reading = {address, .mapping = mapping};
    proc_each_vma(buffer->bytes, false, take_vma, &reading);
    pool_release(&buffers, &buffer->item);
    mapping->known = reading.shows_code && span_has(mapping->span, address);
    return mapping->known ? mapping : NULL;
}

bool is_executable(uintptr_t address, bool looks_so)
{
    const struct mapping *found = NULL;
    for (size_t i = mapping_count(); i-- && !found;)
        if (mappings[i].known && span_has(mappings[i].span, address))
            found = &mappings[i];
    /* Data may since have become code. */
    if (!found || (looks_so && !found->executable))
        found = read_mapping(address);
    return found ? found->executable : looks_so;
}

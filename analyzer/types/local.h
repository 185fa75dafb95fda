/* A local variable, or a piece of one, at one instruction; and its form in an ENTRY_LOCALS. */
#pragma once

#include "format/trace.h"
#include "types/type_entry.h"

struct local {
    const char *name; /* may be null */
    const struct type *type;
    uint64_t base; /* a local_base */
    int64_t offset;
    uint64_t size, piece_offset;
    uint64_t depth; /* of its function: 0 for the real one, 1 for one inlined there, and so on */
    enum staleness staleness;
};

typedef ARRAY(struct local) local_list;

static inline void local_write(entry_buffer *bytes, const struct local *local, uint64_t type_key)
{
    const uint64_t numbers[] = {type_key,        local->base,         zigzag(local->offset),
                                local->size,     local->piece_offset, local->depth,
                                local->staleness};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        entry_add_number(bytes, numbers[i]);
    array_append(bytes, local->name, local->name ? strnlen(local->name, LOCAL_NAME_BYTES_MAX) : 0);
    array_push(bytes, 0);
}

static inline struct local local_read(struct entry_bytes *bytes, struct type_table *types)
{
    struct local local = {.type = type_entry_refer(types, entry_take_number(bytes))};
    local.base = entry_take_number(bytes);
    local.offset = unzigzag(entry_take_number(bytes));
    local.size = entry_take_number(bytes);
    local.piece_offset = entry_take_number(bytes);
    local.depth = entry_take_number(bytes);
    uint64_t staleness = entry_take_number(bytes);
    local.staleness = MIN(staleness, STALE_ALL);
    local.name = entry_take_text(bytes, types->names);
    return local;
}

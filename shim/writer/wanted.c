#include "writer/wanted.h"

#include "base/cache.h"
#include "writer/lane.h"

enum {
    GROUP_SIZE = 64
};

/* A bit for each address that was written, in groups of neighbours. It is kept across a fork, since
 * a module's key means the same in every process of a trace. */
static struct cache written;

static struct {
    enum wanted_kind kind;
    uint64_t module_key, address, name;
    uint64_t group_key, group_bits; /* the last group, which is not in `written` yet */
    size_t size;
    uint8_t bytes[NOTE_BYTES_MAX];
} pending;

static void store_group(void)
{
    if (pending.group_key)
        cache_put(&written, pending.group_key, pending.group_bits);
}

static bool is_new(enum wanted_kind kind, uint64_t module_key, uint64_t address)
{
    uint64_t index = kind == WANTED_FRAME ? address : address / sizeof(uintptr_t);
    uint64_t key = hash_number(hash_number(module_key + kind) + index / GROUP_SIZE) | 1;
    if (key != pending.group_key) {
        store_group();
        pending.group_key = key;
        pending.group_bits = cache_get(&written, key);
    }
    uint64_t before = pending.group_bits;
    pending.group_bits |= UINT64_C(1) << index % GROUP_SIZE;
    return pending.group_bits != before;
}

void wanted_flush(void)
{
    struct lane *lane = pending.size ? lane_take(NULL) : NULL;
    if (lane) {
        NOTE(lane, NOTE_WANTED, .numbers = {pending.module_key, pending.kind, pending.name},
             .bytes = pending.bytes, .size = pending.size);
        lane_release(lane);
    }
    pending.size = pending.address = pending.name = 0;
}

void wanted_add(enum wanted_kind kind, uint64_t module_key, uint64_t address)
{
    if (!is_new(kind, module_key, address))
        return;
    if (kind != pending.kind || module_key != pending.module_key ||
        pending.size + VARINT_MAX > sizeof pending.bytes)
        wanted_flush();
    uint8_t *end =
        varint_put(pending.bytes + pending.size, zigzag((int64_t)(address - pending.address)));
    pending.kind = kind;
    pending.module_key = module_key;
    pending.address = address;
    pending.size = end - pending.bytes;
}

void wanted_add_vtable(uint64_t module_key, uint64_t address, uint64_t name)
{
    wanted_add(WANTED_VTABLE, module_key, address);
    pending.name = pending.kind == WANTED_VTABLE ? name : 0;
    wanted_flush();
}

void wanted_forget(void)
{
    cache_reset(&written);
    pending.group_key = 0;
}

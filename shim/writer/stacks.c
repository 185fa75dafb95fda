#include "writer/stacks.h"

enum {
    BATCH_FRAMES = 32,
    FRAME_BYTES_MAX = (FRAME_BITS + 6) / 7
};

struct cache stack_trie;
static _Atomic uint32_t stack_count;

void stacks_start(void)
{
    cache_reset(&stack_trie);
    stack_count = STACK_FIRST;
}

static uint32_t define_batch(struct lane *lane, const struct walk_frame *frames, size_t count,
                             uint32_t parent)
{
    uint8_t bytes[BATCH_FRAMES * FRAME_BYTES_MAX + VARINT_MAX], *end = bytes;
    uint32_t numbered = 0;
    for (size_t i = 0; i < count; i++) {
        if (frames[i].rule.frame) {
            end = varint_put(end, frames[i].rule.frame);
            numbered++;
        }
    }
    if (!numbered)
        return parent;
    uint32_t next = atomic_fetch_add(&stack_count, numbered);
    lane_quiet_note(lane, &(struct note){NOTE_STACK, .numbers = {next, parent}, .bytes = bytes,
                                         .size = end - bytes});
    for (size_t i = 0; i < count; i++)
        if (frames[i].rule.frame)
            cache_put(&stack_trie, frames[i].key, parent = next++);
    return parent;
}

/* Numbers the walker's stack, and each of its outer parts that has no number yet. */
static NOINLINE uint32_t define(struct lane *lane)
{
    const struct walker *walker = &lane->walker;
    uint32_t parent = 0;
    size_t first = walker->depth;
    while (first && !(parent = cache_get(&stack_trie, walker->frames[first - 1].key)))
        first--;
    if (!first)
        parent = walker->truncated ? STACK_TRUNCATED : STACK_EMPTY;
    for (; first < walker->depth; first += BATCH_FRAMES) {
        size_t left = walker->depth - first;
        parent = define_batch(lane, walker->frames + first,
                              left < BATCH_FRAMES ? left : BATCH_FRAMES, parent);
    }
    return parent;
}

uint64_t stacks_walk(struct lane *lane, const struct call *call)
{
    struct walker *walker = &lane->walker;
    size_t kept = walker_walk(walker, call);
    uint64_t key = kept                ? walker->frames[kept - 1].key
                   : walker->truncated ? UINT64_C(0x8cb92ba72f3d8dd7)
                                       : UINT64_C(0x5851f42d4c957f2d);
    for (struct walk_frame *frame = walker->frames + kept; frame < walker->frames + walker->depth;
         frame++) {
        if (likely(frame->rule.frame))
            key = hash_number(key + frame->rule.frame) | 1;
        frame->key = key;
    }
    cache_prefetch(&stack_trie, key);
    return key;
}

uint32_t stacks_look_up(struct lane *lane, uint64_t key)
{
    uint32_t number = cache_get(&stack_trie, key) ?: define(lane);
    stack_cache_add(&lane->stack_cache, &lane->walker, number);
    return number;
}

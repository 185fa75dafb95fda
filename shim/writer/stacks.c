#include "writer/stacks.h"

#include "unwind/python.h"
#include "writer/python_stacks.h"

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
    python_stacks_start();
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

/* Numbers a stack, and each of its outer parts that has no number yet. */
static NOINLINE uint32_t define(struct lane *lane, const struct walk_frame *frames, size_t depth,
                                bool truncated)
{
    uint32_t parent = 0;
    size_t first = depth;
    while (first && !(parent = cache_get(&stack_trie, frames[first - 1].key)))
        first--;
    if (!first)
        parent = truncated ? STACK_TRUNCATED : STACK_EMPTY;
    for (; first < depth; first += BATCH_FRAMES) {
        size_t left = depth - first;
        parent =
            define_batch(lane, frames + first, left < BATCH_FRAMES ? left : BATCH_FRAMES, parent);
    }
    return parent;
}

/* Sets the keys of all but the `kept` outermost frames, and returns that of the whole stack. */
static ALWAYS_INLINE uint64_t set_keys(struct walk_frame *frames, size_t kept, size_t depth,
                                       bool truncated)
{
    uint64_t key = kept        ? frames[kept - 1].key
                   : truncated ? UINT64_C(0x8cb92ba72f3d8dd7)
                               : UINT64_C(0x5851f42d4c957f2d);
    for (struct walk_frame *frame = frames + kept; frame < frames + depth; frame++) {
        if (likely(frame->rule.frame))
            key = hash_number(key + frame->rule.frame) | 1;
        frame->key = key;
    }
    return key;
}

static ALWAYS_INLINE uint64_t walk(struct walker *walker, const struct call *call)
{
    size_t kept = walker_walk(walker, call);
    return set_keys(walker->frames, kept, walker->depth, walker->truncated);
}

uint64_t stacks_walk_natively(struct lane *lane, const struct call *call)
{
    return walk(&lane->walker, call);
}

uint64_t stacks_walk(struct lane *lane, const struct call *call, uint32_t cached)
{
    if (unlikely(cached))
        return (uint64_t)python_stack_of_base(lane, call, cached) * 2;
    uint64_t key = walk(&lane->walker, call);
    uint64_t number = unlikely(python.is_present) ? python_stack_of_walk(lane, call, key) : 0;
    if (unlikely(number))
        return number * 2;
    cache_prefetch(&stack_trie, key);
    return key;
}

uint32_t stacks_look_up(struct lane *lane, uint64_t key)
{
    struct walker *walker = &lane->walker;
    uint32_t number = cache_get(&stack_trie, key)
                          ?: define(lane, walker->frames, walker->depth, walker->truncated);
    stack_cache_add(&lane->stack_cache, walker, number);
    return number;
}

uint32_t stacks_number_of(struct lane *lane, struct walk_frame *frames, size_t depth,
                          bool truncated)
{
    set_keys(frames, 0, depth, truncated);
    return define(lane, frames, depth, truncated);
}

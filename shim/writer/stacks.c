#include "writer/stacks.h"

#include "unwind/python.h"
#include "writer/python_stacks.h"

enum {
    BATCH_FRAMES = 32,
    /* The table has whole stacks, and the outer parts that end at every fourth frame. So it is
     * small, and the price is that a new stack may repeat up to three nodes of another. */
    LANDMARK_FRAMES = 4,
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

/* Whether the table has the stack down to a frame, once that is numbered as part of another. */
static bool is_landmark(size_t index)
{
    return index % LANDMARK_FRAMES == LANDMARK_FRAMES - 1;
}

/* Numbers the frames from `first` to `end`. */
static uint32_t define_batch(struct lane *lane, struct walk_frame *frames, size_t first, size_t end,
                             uint32_t parent)
{
    uint8_t bytes[BATCH_FRAMES * FRAME_BYTES_MAX + VARINT_MAX], *out = bytes;
    uint32_t numbered = 0;
    for (size_t i = first; i < end; i++) {
        if (frames[i].rule.frame) {
            out = varint_put(out, frames[i].rule.frame);
            numbered++;
        }
    }
    if (!numbered)
        return parent;
    uint32_t next = atomic_fetch_add(&stack_count, numbered);
    lane_quiet_note(lane, &(struct note){NOTE_STACK, .numbers = {next, parent}, .bytes = bytes,
                                         .size = out - bytes});
    for (size_t i = first; i < end; i++) {
        parent = frames[i].number = frames[i].rule.frame ? next++ : parent;
        if (is_landmark(i))
            cache_put(&stack_trie, frames[i].key, parent);
    }
    return parent;
}

/* Numbers a stack that the table lacks, from the innermost frame whose number can be found. */
static NOINLINE uint32_t define(struct lane *lane, struct walk_frame *frames, size_t depth,
                                bool truncated)
{
    size_t first = depth;
    for (; first; first--) {
        struct walk_frame *frame = &frames[first - 1];
        if (!frame->number && is_landmark(first - 1))
            frame->number = cache_get(&stack_trie, frame->key);
        if (frame->number)
            break;
    }
    uint32_t number = first ? frames[first - 1].number : truncated ? STACK_TRUNCATED : STACK_EMPTY;
    for (; first < depth; first += BATCH_FRAMES)
        number = define_batch(lane, frames, first,
                              depth - first < BATCH_FRAMES ? depth : first + BATCH_FRAMES, number);
    if (depth)
        cache_put(&stack_trie, frames[depth - 1].key, number);
    return number;
}

static ALWAYS_INLINE uint32_t look_up(struct lane *lane, uint64_t key, struct walk_frame *frames,
                                      size_t depth, bool truncated)
{
    return cache_get(&stack_trie, key) ?: define(lane, frames, depth, truncated);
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
        frame->number = 0;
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
    cached = cached ?: stack_cache_search(&lane->stack_cache, call);
    if ((int32_t)cached > 0)
        return (uint64_t)cached * 2;
    if (cached)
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
    uint32_t number = look_up(lane, key, walker->frames, walker->depth, walker->truncated);
    stack_cache_add(&lane->stack_cache, walker, number);
    return number;
}

uint32_t stacks_number_of(struct lane *lane, struct walk_frame *frames, size_t kept, size_t depth,
                          bool truncated)
{
    return look_up(lane, set_keys(frames, kept, depth, truncated), frames, depth, truncated);
}

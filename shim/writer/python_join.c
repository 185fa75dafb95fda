#include "writer/python_join.h"

#include "base/memory.h"
#include "writer/stacks.h"

/* One more than the index of the native frame that an address is in, looking from `first` inwards.
 * It is 0 if there is none. */
static size_t end_of_call(const struct walker *walker, size_t first, uintptr_t address)
{
    const struct walk_frame *frames = walker->frames;
    for (size_t i = first ?: 1; i < walker->depth && address < frames[0].call.sp; i++)
        if (span_has((struct span){frames[i].call.sp, frames[i - 1].call.sp}, address))
            return i + 1;
    return 0;
}

/* Writes a stack over the last one that was joined, whose first `kept` frames are still the same.
 */
struct joining {
    struct walk_frame *frames;
    size_t depth, kept;
    size_t taken; /* of the native frames */
};

/* Tells a native frame from all others, by its callers and its index. */
static ALWAYS_INLINE uint64_t origin_of(const struct walk_frame *native, size_t index)
{
    return native[index].key + index;
}

/* A joined frame has no call, so it keeps its origin there. That of a Python frame is 0. */
static ALWAYS_INLINE void join_frame(struct joining *joining, uint32_t number, uint64_t origin)
{
    struct walk_frame *frame = &joining->frames[joining->depth];
    if (frame->rule.frame != number && joining->depth < joining->kept)
        joining->kept = joining->depth;
    frame->rule = (union rule){.frame = number};
    frame->call.pc = origin;
    joining->depth++;
}

/* Takes the native frames up to `end`. It need not go through those that are in place already. */
static ALWAYS_INLINE void join_native(struct joining *joining, const struct walk_frame *native,
                                      size_t end)
{
    size_t taken = joining->taken, shift = joining->depth - taken, same = taken;
    if (joining->kept > joining->depth && end > taken &&
        joining->frames[joining->depth].call.pc == origin_of(native, taken))
        same = joining->kept - shift < end ? joining->kept - shift : end;
    while (same > taken && joining->frames[same - 1 + shift].call.pc != origin_of(native, same - 1))
        same--;
    joining->depth = same + shift;
    for (joining->taken = same; joining->taken < end; joining->taken++)
        join_frame(joining, native[joining->taken].rule.frame, origin_of(native, joining->taken));
}

uint32_t python_join(struct lane *lane, struct joined_stack *last,
                     const struct python_pieces *pieces, uint64_t seed)
{
    const struct walker *walker = &lane->walker;
    if (!memory_grow(&last->frames, &last->capacity, walker->depth + pieces->count,
                     sizeof *last->frames))
        return STACK_TRUNCATED;
    bool truncated = walker->truncated || pieces->is_cut;
    struct joining joining = {last->frames,
                              .kept = last->root == seed + truncated ? last->depth : 0};
    for (size_t i = pieces->count; i--;) {
        const struct python_piece *piece = &pieces->items[i];
        size_t end = piece->call ? end_of_call(walker, joining.taken, piece->call) : 0;
        if (pieces->is_cut && i + 1 == pieces->count)
            joining.taken = end;
        else if (piece->call)
            join_native(&joining, walker->frames, end);
        if (piece->frame)
            join_frame(&joining, piece->frame, 0);
    }
    join_native(&joining, walker->frames, walker->depth);
    last->root = seed + truncated;
    last->depth = joining.depth;
    return stacks_number_of(lane, last->frames,
                            joining.kept < joining.depth ? joining.kept : joining.depth,
                            joining.depth, truncated);
}

#include "writer/python_stacks.h"

#include <string.h>

#include "base/host.h"
#include "base/memory.h"
#include "unwind/python_frames.h"
#include "unwind/python_lines.h"
#include "writer/named_frames.h"
#include "writer/notes.h"
#include "writer/python_join.h"
#include "writer/stacks.h"
#include "writer/thread.h"

/* A base has this bit once a checked reading has found a call of the interpreter in its native
 * stack. Only then is the list of frames trusted: it is laid out as expected, and is this thread's.
 */
#define BASE_IS_PROVEN (STACK_BASE >> 1)

enum {
    STACK_MEMO_BITS = 13,
    FRAME_MEMO_BITS = 12,
    LINE_CURSORS = 16,
    FAR_CALLS = 64,
    RECURSION_LEAD_MAX = 256, /* frames inside a recursion that are not part of it */
    STEPS_MAX = 1 << 24       /* ends a list that loops */
};

/* An entry of a table in which a new key replaces whichever had its place. */
struct memo {
    uint64_t key;
    uint32_t number;
};

struct far_call {
    uint64_t context;
    uintptr_t call;
};

struct code_lines {
    uint64_t code_key;
    struct line_cursor at;
};

struct python_lane {
    uintptr_t borrowed_state;
    struct stack_reader reader;
    struct python_pieces pieces;
    struct joined_stack joined;
    struct far_call far_calls[FAR_CALLS];
    struct code_lines lines[LINE_CURSORS];
    char function[FRAME_NAME_BYTES_MAX], file[FRAME_NAME_BYTES_MAX];
    struct memo stacks[1 << STACK_MEMO_BITS], frames[1 << FRAME_MEMO_BITS];
};

static struct cache bases; /* by the key of a native stack */
static _Atomic uint32_t base_count;
static uint64_t seed; /* of the memos' keys, so that a new image finds none of the old numbers */
static _Atomic bool has_warned;

void python_stacks_start(void)
{
    cache_reset(&bases);
    base_count = 0;
    seed = hash_number(seed + 1);
    has_warned = false;
}

/* Gives the frame's number, or 0 if it is hidden. False if it is unreadable. */
static NOINLINE bool name_frame(struct python_lane *own, uintptr_t frame, uint32_t *number)
{
    struct stack_reader *reader = &own->reader;
    struct python_place place = python_place_of(reader, frame);
    *number = 0;
    if (place.kind != PYTHON_SHOWN)
        return place.kind == PYTHON_HIDDEN;

    uintptr_t code = place.code;
    uint64_t code_key = python_mix(seed, code, 0);
    struct code_lines *lines = &own->lines[code_key % LINE_CURSORS];
    if (lines->code_key != code_key)
        *lines = (struct code_lines){.code_key = code_key};
    struct frame_names names = {
        own->function, own->file,
        python_text(reader, python_word(reader, code + python.at.code_function), own->function,
                    sizeof own->function),
        python_text(reader, python_word(reader, code + python.at.code_file), own->file,
                    sizeof own->file),
        place.offset == SIZE_MAX
            ? python_number(reader, code + python.at.code_first_line, sizeof(int))
            : python_line(reader, code, place.offset, &lines->at)};
    *number = named_frame(MODULE_PYTHON, &names);
    return true;
}

/* Null if the frame cannot be read. */
static ALWAYS_INLINE const struct memo *frame_memo(struct python_lane *own,
                                                   struct stack_reader *reader, uintptr_t frame)
{
    const struct python_layout *at = &python.at;
    uint64_t owner = at->frame_owner ? python_number(reader, frame + at->frame_owner, 1) : 0;
    uint64_t key = python_mix(seed + (owner << 56), python_word(reader, frame + at->frame_code),
                              python_word(reader, frame + at->frame_instruction));
    struct memo *memo = &own->frames[key % COUNT_OF(own->frames)];
    if (unlikely(memo->key != key))
        memo->key = name_frame(own, frame, &memo->number) ? key : 0;
    return likely(memo->key) ? memo : NULL;
}

static ALWAYS_INLINE bool add_piece(struct python_lane *own, struct python_piece piece)
{
    if (unlikely(own->pieces.count == own->pieces.capacity) &&
        !memory_grow(&own->pieces.items, &own->pieces.capacity, own->pieces.count + 1,
                     sizeof piece))
        return false;
    own->pieces.items[own->pieces.count++] = piece;
    return true;
}

/* Adds the call that runs the cursor's frame, which may be any number of frames further out. Which
 * call that is follows from the native stack and the calls inside it, so the answer is kept under
 * `context`, a hash of those. False if the frames cannot be read. */
static COLD bool add_far_call(struct python_lane *own, struct stack_reader *reader,
                              struct python_cursor cursor, uint64_t context)
{
    struct far_call *known = &own->far_calls[context % FAR_CALLS];
    for (size_t left = STEPS_MAX; known->context != context; left--) {
        struct python_step step = python_step(reader, &cursor);
        if (!left || (!step.frame && !step.call))
            return left;
        if (step.call)
            *known = (struct far_call){context, step.call};
    }
    return add_piece(own, (struct python_piece){.call = known->call});
}

/* `native` is a hash of the native stack and its place. False if the frames cannot be read. */
static ALWAYS_INLINE bool read_pieces(struct python_lane *own, struct stack_reader *reader,
                                      uintptr_t state, uint64_t native)
{
    uintptr_t innermost = python_innermost(reader, state), last_call = 0;
    if (!innermost)
        return true;
    struct python_cursor cursor = python_cursor_at(reader, state, innermost);
    size_t depth = 0;
    for (size_t left = STEPS_MAX; left; left--) {
        struct python_step step = python_step(reader, &cursor);
        if (!step.frame && !step.call)
            return true;
        depth += step.frame || python.at.linking == PYTHON_ENTRY_FRAMES;
        own->pieces.is_cut = depth > PYTHON_DEPTH_MAX;
        if (step.call) {
            bool is_added = add_piece(own, (struct python_piece){.call = last_call = step.call});
            if (!is_added || own->pieces.is_cut)
                return is_added;
        } else if (own->pieces.is_cut) {
            return add_far_call(own, reader, cursor,
                                hash_number(hash_number(native + state) + last_call) | 1);
        } else {
            const struct memo *memo = frame_memo(own, reader, step.frame);
            if (!memo ||
                !add_piece(own, (struct python_piece){memo->number, .address = step.frame}))
                return false;
        }
    }
    return false;
}

/* Drops the frames from some depth past PYTHON_DEPTH_KEPT, for the reason in walker.h. Recursion
 * through one line looks the same wherever it is cut, so that is cut at just that depth. */
static COLD void cut_pieces(struct python_lane *own)
{
    struct python_piece *pieces = own->pieces.items;
    size_t nearest = 0, chosen = 0, depth = 0, last_change = 0;
    uint32_t previous = 0;
    for (size_t i = 0; i < own->pieces.count; i++) {
        depth += !pieces[i].call || python.at.linking == PYTHON_ENTRY_FRAMES;
        if (pieces[i].call)
            continue;
        last_change = pieces[i].frame == previous ? last_change : depth;
        previous = pieces[i].frame;
        if (depth > PYTHON_DEPTH_KEPT && !nearest)
            nearest = chosen = i;
        else if (nearest && hash_number(pieces[i].address) < hash_number(pieces[chosen].address))
            chosen = i;
    }
    if (!nearest)
        return;
    size_t count = last_change <= RECURSION_LEAD_MAX ? nearest : chosen, call = count;
    while (call < own->pieces.count && !pieces[call].call)
        call++;
    if (call < own->pieces.count)
        pieces[count++] = pieces[call];
    own->pieces.count = count;
}

/* The loader may be in the middle of making room for thread-local data, so a call from it must not
 * lead to any use of that. */
static ALWAYS_INLINE uintptr_t find_state(struct python_lane *own, const struct call *call)
{
    if (likely(!span_has(host.loader, call->pc)) || !python.at.follows_swaps)
        return python_state(&own->borrowed_state, call);
    return python.state_needs_loader || python.is_finalizing() ? 0 : python.own_state();
}

static bool runs_here(const struct python_lane *own, struct span stack)
{
    for (size_t i = 0; i < own->pieces.count; i++)
        if (own->pieces.items[i].call)
            return span_has(stack, own->pieces.items[i].call);
    return false;
}

/* Reads the Python frames for the stack that was just walked. Returns whether there are any. */
static bool read_frames(struct lane *lane, const struct call *call, uint64_t native_key,
                        uint32_t base)
{
    struct python_lane *own = lane->python;
    /* A signal handler may have interrupted a change to the list, which then leads anywhere. */
    bool is_steady = lane->walker.reusable;
    if (!is_steady)
        own->reader = (struct stack_reader){0};
    uintptr_t state = find_state(own, call);
    uint64_t native = hash_number(seed + native_key) + call->sp;
    own->pieces.count = 0;
    bool is_read =
        !state || (base & BASE_IS_PROVEN ? read_pieces(own, NULL, state, native)
                                         : read_pieces(own, &own->reader, state, native));
    if (!is_read && is_steady && !python.is_finalizing() && !atomic_exchange(&has_warned, true))
        note_problem(lane, "Python's frames were not always as heapsake expects them, so some "
                           "stacks have only native frames");
    if (!is_read || !runs_here(own, python_stack_above(call->sp)))
        own->pieces.count = own->pieces.is_cut = 0;
    if (unlikely(own->pieces.is_cut))
        cut_pieces(own);
    return own->pieces.count;
}

/* `base` is 0 if the native stack is new. */
static NOINLINE uint32_t number_walked(struct lane *lane, const struct call *call,
                                       uint64_t native_key, uint32_t base)
{
    struct walker *walker = &lane->walker;
    bool has_frames = read_frames(lane, call, native_key, base);
    struct python_lane *own = lane->python;
    uint32_t number = python_join(lane, &own->joined, &own->pieces, seed), known = base;
    if (!walker->reusable || (!base && base_count >= BASE_IS_PROVEN / 2))
        return number;
    base = (base ?: STACK_BASE | ++base_count) | (has_frames ? BASE_IS_PROVEN : 0);
    if (base != known)
        cache_put(&bases, native_key, base);
    if (known)
        stack_cache_renumber(&lane->stack_cache, known, base);
    else
        stack_cache_add(&lane->stack_cache, walker, base);
    return number;
}

uint32_t python_stack_of_base(struct lane *lane, const struct call *call, uint32_t base)
{
    struct python_lane *own = lane->python;
    uintptr_t state = find_state(own, call), innermost = 0;
    if (likely(state && base & BASE_IS_PROVEN))
        innermost = python_innermost(NULL, state);
    else if (state && python_innermost(&own->reader, state))
        return number_walked(lane, call, stacks_walk_natively(lane, call), base);
    uint64_t key = python_hash_frames(seed + base * UINT64_C(0x9e3779b97f4a7c15), innermost);
    struct memo *memo = &own->stacks[key % COUNT_OF(own->stacks)];
    if (unlikely(memo->key != key))
        *memo =
            (struct memo){key, number_walked(lane, call, stacks_walk_natively(lane, call), base)};
    return memo->number;
}

static bool may_have_python(const struct walker *walker)
{
    for (size_t i = walker->depth; i--;)
        if (span_has(python.module, arch_code_address(walker->frames[i].call.pc)))
            return true;
    return walker->truncated;
}

uint32_t python_stack_of_walk(struct lane *lane, const struct call *call, uint64_t native_key)
{
    if (!may_have_python(&lane->walker))
        return 0;
    lane->python = lane->python ?: memory_take(sizeof *lane->python);
    if (!lane->python) {
        image_lose(ENOMEM);
        return 0;
    }
    uint32_t base = lane->walker.reusable ? cache_get(&bases, native_key) : 0;
    if (!base)
        return number_walked(lane, call, native_key, 0);
    stack_cache_add(&lane->stack_cache, &lane->walker, base);
    return python_stack_of_base(lane, call, base);
}

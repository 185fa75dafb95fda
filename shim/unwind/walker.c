#include "unwind/walker.h"

#include <string.h>

#include "base/host.h"
#include "base/memory.h"
#include "unwind/cursor.h"
#include "unwind/guess.h"

enum {
    CHECKS_PER_FRAME = 3,
    INITIAL_CAPACITY = 64,
    CUT_MARGIN = 256 /* a new cut serves until the depth has changed by at least this much */
};

_Static_assert(CHECKS_PER_FRAME *WALK_DEPTH_MAX <= UINT16_MAX, "walk_frame.checks is too narrow");

void walker_reset(struct walker *walker)
{
    walker->reusable = false;
    walker->reader = (struct stack_reader){0};
}

static COLD bool grow(struct walker *walker)
{
    enum {
        BYTES = 2 * sizeof(struct walk_frame) + CHECKS_PER_FRAME * sizeof(struct walk_check)
    };
    size_t old = walker->capacity, capacity = old ? old * 2 : INITIAL_CAPACITY;
    capacity = capacity < WALK_DEPTH_MAX ? capacity : WALK_DEPTH_MAX;
    struct walk_frame *frames = capacity > old ? memory_take(capacity * BYTES) : NULL;
    if (!frames)
        return false;
    struct walk_frame *fresh = frames + capacity;
    struct walk_check *checks = (struct walk_check *)(fresh + capacity);
    if (old) {
        memcpy(frames, walker->frames, old * sizeof *frames);
        memcpy(fresh, walker->fresh, old * sizeof *fresh);
        memcpy(checks, walker->checks, old * CHECKS_PER_FRAME * sizeof *checks);
        memory_discard(walker->frames, old * BYTES);
    }
    walker->frames = frames;
    walker->fresh = fresh;
    walker->checks = checks;
    walker->capacity = capacity;
    return true;
}

/* How many of the fresh frames to keep, when there is no room for more. The choice depends only on
 * each frame's place in its stack, so later walks and other runs mostly choose the same frame. */
static COLD size_t cut(const struct walker *walker, size_t count)
{
    uintptr_t pointer = arch_thread_pointer();
    uintptr_t top = count && pointer > walker->fresh->call.sp ? pointer : host.initial_stack;
    uint64_t least = UINT64_MAX;
    size_t kept = count;
    for (size_t i = WALK_DEPTH_KEPT + CUT_MARGIN; i + CUT_MARGIN < count; i++) {
        uint64_t rank = hash_number(hash_number(top - walker->fresh[i].call.sp));
        kept = rank < least ? i : kept;
        least = rank < least ? rank : least;
    }
    return kept;
}

/* Makes the stack from the first `count` fresh frames, and keeps the next walk from reusing it. */
static size_t keep_nothing(struct walker *walker, size_t count, bool truncated)
{
    for (size_t i = 0; i < count; i++)
        walker->frames[i] = walker->fresh[count - 1 - i];
    walker->depth = count;
    walker->truncated = truncated;
    walker->reusable = false;
    return 0;
}

/* Goes on from the last of `count` fresh frames, which has no unwind table, to the next that has
 * one. Returns the new count, and leaves that next frame's call after the fresh ones. Returns 0,
 * with no frame added, if the guesses lead nowhere. */
static NOINLINE size_t cross(struct walker *walker, size_t count)
{
    size_t first = count - 1;
    struct walk_state state = {walker->reusable, walker->names_read};
    struct guess guess = guess_start(walker->fresh[first].call, walker->fresh[first].rule, &state);
    union rule unknown = guess.rule;
    enum guess_step step = GUESS_MOVED;
    for (; step == GUESS_MOVED && (count < walker->capacity || grow(walker)); count++) {
        step = guess_step(&guess, &walker->fresh[count - 1].rule);
        walker->fresh[count].call = guess.call;
    }
    walker->reusable = state.reusable;
    walker->names_read = state.names_read;
    if (step == GUESS_LANDED)
        return count - 1;
    walker->fresh[first].rule = unknown;
    /* No check covers what a failed step read, so such a stack cannot be confirmed. */
    walker->reusable &= step == GUESS_REFUSED && count == first + 2;
    return 0;
}

/* The same for the cursor, whose other registers are then unknown. */
static enum cursor_step cross_with_cursor(struct walker *walker, size_t *count,
                                          struct cursor *cursor)
{
    size_t crossed = cross(walker, *count);
    if (!crossed)
        return CURSOR_LOST;
    const struct call *call = &walker->fresh[ *count = crossed].call;
    *cursor = (struct cursor){0};
    cursor->registers.value[REGISTER_PC] = arch_code_address(call->pc);
    cursor->registers.value[REGISTER_SP] = call->sp;
    cursor->registers.value[REGISTER_BP] = call->bp;
    return CURSOR_MOVED;
}

/* Starts from this function, where every register is known. Stacks leave the shim's frames out. */
static COLD size_t walk_with_cursor(struct walker *walker)
{
    struct cursor cursor = {0};
    arch_capture_registers(&cursor.registers);
    size_t count = 0;
    enum cursor_step step = CURSOR_MOVED;
    while (step == CURSOR_MOVED && (count < walker->capacity || grow(walker))) {
        const uintptr_t *registers = cursor.registers.value, address = cursor_address(&cursor);
        walker->fresh[count].call =
            (struct call){address + 1, registers[REGISTER_SP], registers[REGISTER_BP]};
        union rule rule = walker->fresh[count++].rule = rule_for(address);
        /* A signal may have come before the function had set its frame pointer. */
        step = rule.kind == RULE_UNKNOWN && !cursor.interrupted
                   ? cross_with_cursor(walker, &count, &cursor)
                   : cursor_step(&cursor, &walker->reader);
    }
    return keep_nothing(walker, step == CURSOR_MOVED ? cut(walker, count) : count,
                        step != CURSOR_OUTERMOST);
}

static ALWAYS_INLINE uintptr_t bp_slot(union rule rule, uintptr_t cfa, uintptr_t bp)
{
    return (rule.bp_place == BP_FROM_CFA ? cfa : bp) + rule_bp_offset(rule);
}

static ALWAYS_INLINE bool step_out(struct stack_reader *reader, union rule rule, struct call *call)
{
    uintptr_t cfa = (rule.kind == RULE_SP ? call->sp : call->bp) + (intptr_t)rule.cfa_words * WORD;
    if (unlikely(rule.kind == RULE_BP_INDIRECT) && !stack_read(reader, cfa, &cfa))
        return false;
    /* A signed return address stays signed, since checks compare it with its slot. */
    uintptr_t pc_slot = cfa + rule_pc_offset(rule);
    if (unlikely(cfa <= call->sp) || !stack_read(reader, pc_slot, &call->pc))
        return false;
    call->sp = cfa;
    /* Written without a branch on the rule, which the processor could not predict. */
    uintptr_t saved, slot = rule.bp_place ? bp_slot(rule, cfa, call->bp) : pc_slot;
    if (!stack_read(reader, slot, &saved))
        return false;
    call->bp = rule.bp_place ? saved : call->bp;
    return true;
}

/* Adds a frame inside `outer`, with the checks that lead from it to that one. */
static ALWAYS_INLINE void link_frame(struct walk_check *checks, struct walk_frame *frame,
                                     const struct walk_frame *outer)
{
    union rule rule = frame->rule;
    size_t count = outer->checks;
    /* Checks are tested from the last to the first, the order in which a walk would read them. */
    checks[count] = (struct walk_check){
        (const uintptr_t *)bp_slot(rule, outer->call.sp, frame->call.bp), outer->call.bp};
    count += rule.bp_place && outer->bp_matters;
    checks[count++] = (struct walk_check){
        (const uintptr_t *)(outer->call.sp + rule_pc_offset(rule)), outer->call.pc};
    if (unlikely(rule.kind == RULE_BP_INDIRECT))
        checks[count++] =
            (struct walk_check){(const uintptr_t *)frame->call.bp + rule.cfa_words, outer->call.sp};
    frame->checks = count;
    frame->bp_matters = (rule.kind != RULE_SP) | (rule.bp_place == BP_FROM_BP) |
                        (!rule.bp_place & outer->bp_matters);
}

static ALWAYS_INLINE void push_fresh(struct walker *walker, size_t kept, size_t count)
{
    struct walk_frame *frame = walker->frames + kept;
    walker->depth = kept + count;
    for (; count; count--, frame++) {
        frame->call = walker->fresh[count - 1].call;
        frame->rule = walker->fresh[count - 1].rule;
        if (likely(frame != walker->frames)) {
            link_frame(walker->checks, frame, frame - 1);
        } else {
            frame->checks = 0;
            frame->bp_matters = frame->rule.kind == RULE_UNKNOWN; /* another might lead on */
        }
    }
}

/* Whether the call is frame `*candidates` of the last stack, and all its callers are unchanged. If
 * not, lowers `*candidates` past the frames that the rest of this walk cannot match either. */
static ALWAYS_INLINE bool meets_last_stack(const struct walker *walker, struct call call,
                                           size_t *candidates)
{
    const struct walk_frame *frames = walker->frames;
    size_t count = *candidates;
    while (count && frames[count - 1].call.sp < call.sp)
        count--;
    *candidates = count;
    if (!count)
        return false;
    /* Stale frames survive intact inside an alloca, and only the frame pointer tells them apart. */
    const struct walk_frame *frame = &frames[count - 1];
    if (frame->call.sp != call.sp || frame->call.pc != call.pc ||
        (frame->bp_matters && frame->call.bp != call.bp))
        return false;

    const struct walk_check *checks = walker->checks;
    size_t unconfirmed = frame->checks;
    while (unconfirmed && *checks[unconfirmed - 1].slot == checks[unconfirmed - 1].value)
        unconfirmed--;
    if (!unconfirmed)
        return true;
    while (frames[count - 1].checks >= unconfirmed)
        count--;
    *candidates = count;
    return false;
}

/* Whether the last stack's outer frames and the fresh ones can make a stack of this depth. */
static COLD bool allows_depth(struct walker *walker, size_t depth)
{
    while (depth > walker->capacity)
        if (!grow(walker))
            return false;
    return !walker->is_cut || depth >= WALK_DEPTH_KEPT;
}

size_t walker_walk(struct walker *walker, const struct call *start)
{
    struct call call = *start;
    uint32_t generation = atomic_load_explicit(&rule_generation, memory_order_acquire);
    size_t kept = likely(walker->reusable && walker->generation == generation) ? walker->depth : 0;
    size_t count = 0;
    walker->generation = generation;
    walker->reusable = true;
    walker->names_read = false;

    while (!meets_last_stack(walker, call, &kept)) {
        if (unlikely(count == walker->capacity) && !grow(walker)) {
            walker->truncated = walker->is_cut = true;
            push_fresh(walker, 0, cut(walker, count));
            return 0;
        }
        union rule rule = rule_for(arch_code_address(call.pc) - 1);
        walker->fresh[count].call = call;
        walker->fresh[count++].rule = rule;
        if (unlikely(rule.kind >= RULE_OUTERMOST || !step_out(&walker->reader, rule, &call))) {
            if (rule.kind == RULE_GENERAL)
                return walk_with_cursor(walker);
            /* No check covers what a failed step read, so this stack cannot be confirmed. */
            if (rule.kind < RULE_OUTERMOST)
                return keep_nothing(walker, count, true);
            size_t crossed = rule.kind == RULE_UNKNOWN ? cross(walker, count) : 0;
            if (crossed) {
                call = walker->fresh[count = crossed].call;
                /* The map may just have named code that the last stack has too. */
                kept = walker->generation == rule_generation ? kept : 0;
                continue;
            }
            walker->truncated = rule.kind == RULE_UNKNOWN;
            walker->is_cut = false;
            kept = 0;
            break;
        }
    }
    if (unlikely(kept + count > walker->capacity || walker->is_cut) &&
        !allows_depth(walker, kept + count)) {
        walker->reusable = false;
        return walker_walk(walker, start);
    }
    push_fresh(walker, kept, count);
    return kept;
}

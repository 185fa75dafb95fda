#include "model/hiding.h"

#include "format/hash.h"
#include "model/user_frame.h"

#define FRAME_GONE (UINT32_MAX - 1)

bool hiding_covers(const struct hiding *hiding, const struct stacks *stacks,
                   const struct frame *frame, uint32_t function)
{
    struct frame one = {frame->module, frame->first_location + function,
                        .location_count = frame->location_count > 0};
    ARRAY_EACH (pattern, &hiding->patterns)
        if (frame_matches(&(struct stack_pattern){stacks, *pattern, .spares_return_types = true},
                          &one))
            return true;
    return false;
}

static uint32_t frame_left(const struct hiding *hiding, struct stacks *stacks, uint32_t index)
{
    const struct frame whole = stacks->frames.items[index];
    if (!whole.location_count)
        return hiding_covers(hiding, stacks, &whole, 0) ? FRAME_GONE : index;
    struct frame left = {whole.module, stacks->locations.count, 0, whole.address};
    for (uint32_t i = 0; i < whole.location_count; i++) {
        if (!hiding_covers(hiding, stacks, &whole, i)) {
            array_push(&stacks->locations, stacks->locations.items[whole.first_location + i]);
            left.location_count++;
        }
    }
    if (left.location_count == whole.location_count || !left.location_count) {
        stacks->locations.count = left.first_location;
        return left.location_count ? index : FRAME_GONE;
    }

    /* Two frames that differed only in hidden inlined functions are merged. */
    uint64_t key = whole.module;
    for (uint32_t i = left.first_location; i < stacks->locations.count; i++) {
        const struct source_location *at = &stacks->locations.items[i];
        key = hash_number(hash_number(key + (uintptr_t)at->function) + (uintptr_t)at->file) +
              at->line;
    }
    uint32_t *same = map_slot(&stacks->frame_by_source, key);
    if (!*same) {
        *same = stacks->frames.count;
        array_push(&stacks->frames, left);
    }
    return *same;
}

/* What is left of a stack's innermost frame, or FRAME_GONE. */
typedef uint32_t frame_filter(struct hiding *hiding, struct stacks *stacks, uint32_t stack,
                              enum code_role least);

/* The stack of what is left of each frame. `known` keeps that for every outer part, so that a new
 * stack costs only its new frames. */
static uint32_t filter_frames(struct hiding *hiding, struct stacks *stacks, uint32_t stack,
                              frame_filter *part_of, enum code_role least, stacks_left *known)
{
    ARRAY(uint32_t) unknown = {0};
    array_extend(known, stack + 1);
    for (; stack >= STACK_FIRST && !known->items[stack]; stack = stacks->nodes.items[stack].parent)
        array_push(&unknown, stack);
    uint32_t left = stack < STACK_FIRST ? stack : known->items[stack] - 1;
    while (unknown.count) {
        stack = unknown.items[--unknown.count];
        uint32_t frame = part_of(hiding, stacks, stack, least);
        left = frame == FRAME_GONE ? left : stacks_push(stacks, left, frame);
        known->items[stack] = left + 1;
    }
    array_free(&unknown);
    return left;
}

static uint32_t unmatched_part(struct hiding *hiding, struct stacks *stacks, uint32_t stack,
                               enum code_role least)
{
    (void)least;
    uint32_t frame = stacks->nodes.items[stack].frame, *known = array_at(&hiding->frames, frame);
    *known = *known ?: frame_left(hiding, stacks, frame) + 1;
    return *known - 1;
}

/* A frame stays if any of its functions does. */
static uint32_t unfolded_part(struct hiding *hiding, struct stacks *stacks, uint32_t stack,
                              enum code_role least)
{
    (void)hiding;
    uint32_t frame = stacks->nodes.items[stack].frame;
    for (uint32_t i = 0; i < frame_function_count(&stacks->frames.items[frame]); i++) {
        enum code_role role = role_at((struct stack_cursor){stacks, stack, i});
        if (role >= least && !role_is_folded(role))
            return frame;
    }
    return FRAME_GONE;
}

static uint32_t fold(struct hiding *hiding, struct stacks *stacks, uint32_t stack)
{
    struct user_frame user = user_frame(stacks, stack);
    bool names_interpreter = user.role == ROLE_INSTALLED &&
                             stack_caller(stacks, user.cursor.stack)->flags & MODULE_INTERPRETER;
    if (!(stack_folds(stacks, stack) && user.role > ROLE_INTERPRETER) &&
        !(names_interpreter && hiding->folding == FOLD_TO_USER))
        return stack;
    enum code_role least = hiding->folding == FOLD_TO_USER ? user.role : 0;
    return filter_frames(hiding, stacks, stack, unfolded_part, least, &hiding->by_role[least]);
}

uint32_t hiding_apply(struct hiding *hiding, struct stacks *stacks, uint32_t stack)
{
    if (hiding->patterns.count)
        stack = filter_frames(hiding, stacks, stack, unmatched_part, 0, &hiding->stacks);
    return hiding_fold(hiding, stacks, stack);
}

uint32_t hiding_fold(struct hiding *hiding, struct stacks *stacks, uint32_t stack)
{
    if (!hiding->folding || !stacks->has_python || stack < STACK_FIRST)
        return stack;
    uint32_t *known = array_at(&hiding->folded, stack);
    *known = *known ?: fold(hiding, stacks, stack) + 1;
    return *known - 1;
}

struct hiding hiding_of(const filter *terms)
{
    struct hiding hiding = {0};
    ARRAY_EACH (term, terms)
        if (term->key == FILTER_HIDE)
            array_push(&hiding.patterns, term->text);
    return hiding;
}

void hiding_free(struct hiding *hiding)
{
    array_free(&hiding->patterns);
    array_free(&hiding->frames);
    array_free(&hiding->stacks);
    array_free(&hiding->folded);
    for (size_t role = 0; role < COUNT_OF(hiding->by_role); role++)
        array_free(&hiding->by_role[role]);
}

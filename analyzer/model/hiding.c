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

static uint32_t hide_matches(struct hiding *hiding, struct stacks *stacks, uint32_t stack)
{
    if (!hiding->patterns.count)
        return stack;
    ARRAY(uint32_t) unknown = {0};
    array_extend(&hiding->stacks, stack + 1);
    for (; stack >= STACK_FIRST && !hiding->stacks.items[stack];
         stack = stacks->nodes.items[stack].parent)
        array_push(&unknown, stack);
    uint32_t left = stack < STACK_FIRST ? stack : hiding->stacks.items[stack] - 1;
    while (unknown.count) {
        stack = unknown.items[--unknown.count];
        uint32_t frame = stacks->nodes.items[stack].frame,
                 *known = array_at(&hiding->frames, frame);
        *known = *known ?: frame_left(hiding, stacks, frame) + 1;
        left = *known - 1 == FRAME_GONE ? left : stacks_push(stacks, left, *known - 1);
        hiding->stacks.items[stack] = left + 1;
    }
    array_free(&unknown);
    return left;
}

/* A frame stays if any of its functions does. */
static bool stays(const struct stacks *stacks, uint32_t stack, enum code_role least)
{
    const struct frame *frame = &stacks->frames.items[stacks->nodes.items[stack].frame];
    for (uint32_t i = 0; i < frame_function_count(frame); i++) {
        enum code_role role = role_at((struct stack_cursor){stacks, stack, i});
        if (role >= least && role != ROLE_INTERPRETER)
            return true;
    }
    return false;
}

static uint32_t fold(enum folding folding, struct stacks *stacks, uint32_t stack)
{
    bool has_python = stacks->nodes.items[stack].has_python;
    struct user_frame user = user_frame(stacks, stack);
    bool names_interpreter = user.role == ROLE_INSTALLED &&
                             stack_caller(stacks, user.cursor.stack)->flags & MODULE_INTERPRETER;
    if (!(has_python && user.role > ROLE_INTERPRETER) &&
        !(names_interpreter && folding == FOLD_TO_USER))
        return stack;
    ARRAY(uint32_t) kept = {0};
    for (; stack >= STACK_FIRST; stack = stacks->nodes.items[stack].parent)
        if (stays(stacks, stack, folding == FOLD_TO_USER ? user.role : 0))
            array_push(&kept, stacks->nodes.items[stack].frame);
    while (kept.count)
        stack = stacks_push(stacks, stack, kept.items[--kept.count]);
    array_free(&kept);
    return stack;
}

uint32_t hiding_apply(struct hiding *hiding, struct stacks *stacks, uint32_t stack)
{
    return hiding_fold(hiding, stacks, hide_matches(hiding, stacks, stack));
}

uint32_t hiding_fold(struct hiding *hiding, struct stacks *stacks, uint32_t stack)
{
    if (!hiding->folding || !stacks->has_python || stack < STACK_FIRST)
        return stack;
    uint32_t *known = array_at(&hiding->folded, stack);
    *known = *known ?: fold(hiding->folding, stacks, stack) + 1;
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
}

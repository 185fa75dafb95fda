#include "unwind/python_frames.h"

enum frame_owner {
    OWNED_BY_GENERATOR = 1,
    OWNED_BY_C_STACK = 3 /* as are all from here on */
};

enum {
    INSTRUCTION_BYTES = 2
};

/* Where on the calling thread's stack a state's innermost call is, or UINTPTR_MAX. */
static uintptr_t call_within(uintptr_t state, bool is_trusted, struct span stack)
{
    uintptr_t slot = state + python.at.state_call;
    uintptr_t call = state && (is_trusted || sys_readable(slot)) ? python_word(NULL, slot) : 0;
    return span_has(stack, call) ? call : UINTPTR_MAX;
}

uintptr_t python_search_state(uintptr_t own, uintptr_t *borrowed, struct span stack)
{
    uintptr_t current = python.current_state();
    if (python.at.follows_swaps)
        return current;
    if (python.is_finalizing() || (own && python.newest_interpreter() == python.main_interpreter()))
        return own;
    /* The thread may be in a subinterpreter, or use a state that another thread made. `current` is
     * that of whoever has the GIL, so it is this thread's only if its call is on this stack. */
    uintptr_t innermost = call_within(own, true, stack);
    uintptr_t call = call_within(current, current == *borrowed, stack);
    if (call < innermost)
        return *borrowed = current;
    return *borrowed != current && call_within(*borrowed, false, stack) < innermost ? *borrowed
                                                                                    : own;
}

struct python_cursor python_cursor_at(struct stack_reader *reader, uintptr_t state,
                                      uintptr_t innermost)
{
    bool has_calls = python.at.linking != PYTHON_ENTRY_FRAMES;
    return (struct python_cursor){
        reader, innermost,
        .call = has_calls ? python_word(reader, state + python.at.state_call) : 0};
}

/* Without the GIL, each thread runs a copy of its own. */
static uintptr_t instructions_of(struct stack_reader *reader, uintptr_t frame, uintptr_t code)
{
    const struct python_layout *at = &python.at;
    if (!at->code_copies)
        return code + at->code_instructions;
    size_t index = python_number(reader, frame + at->frame_copy, sizeof(int));
    return python_word(reader,
                       python_word(reader, code + at->code_copies) + (index + 1) * sizeof code);
}

/* Sets the step's offset and kind. */
static void place(struct stack_reader *reader, struct python_step *step)
{
    const struct python_layout *at = &python.at;
    uintptr_t frame = step->address, code = step->code;
    if (!at->code_instructions) {
        int32_t index = (int32_t)python_number(reader, frame + at->frame_instruction, sizeof index);
        step->offset = index < 0 ? SIZE_MAX : (size_t)index * INSTRUCTION_BYTES;
        return;
    }
    intptr_t index = (intptr_t)(python_word(reader, frame + at->frame_instruction) -
                                instructions_of(reader, frame, code)) /
                     INSTRUCTION_BYTES;
    uintptr_t prologue = code + (at->code_copies ?: at->code_instructions) - at->code_prologue;
    step->offset = index < 0 ? SIZE_MAX : (size_t)index * INSTRUCTION_BYTES;
    if (index < -1 || index > (intptr_t)python_length(reader, code))
        step->kind = PYTHON_UNREADABLE;
    else if (index < (int32_t)python_number(reader, prologue, sizeof(int)) &&
             python_number(reader, frame + at->frame_owner, 1) != OWNED_BY_GENERATOR)
        step->kind = PYTHON_HIDDEN;
}

/* `cursor->frame` is the caller of `frame`. */
static bool is_outermost_of_call(const struct python_cursor *cursor, uintptr_t frame)
{
    const struct python_layout *at = &python.at;
    struct stack_reader *reader = cursor->reader;
    if (at->linking == PYTHON_CALL_LISTS) {
        uintptr_t outer = python_word(reader, cursor->call + at->call_previous);
        return outer && cursor->frame == python_word(reader, outer + at->current_frame);
    }
    /* While `throw` passes through a waiting generator, that is in the list but has no call. */
    return at->linking == PYTHON_CALL_EACH &&
           (!python_word(reader, frame + at->frame_generator) ||
            (int32_t)python_number(reader, frame + at->frame_depth, sizeof(int)) < 0);
}

struct python_step python_step(struct python_cursor *cursor)
{
    const struct python_layout *at = &python.at;
    struct stack_reader *reader = cursor->reader;
    uintptr_t frame = cursor->frame, call = cursor->call;
    if (cursor->call_ends) {
        cursor->call_ends = false;
        cursor->call = python_word(reader, call + at->call_previous);
        return (struct python_step){PYTHON_CALL, .address = call};
    }
    if (!frame)
        return (struct python_step){.kind = PYTHON_END};
    if (!stack_read(reader, frame + at->frame_previous, &cursor->frame))
        return (struct python_step){.kind = PYTHON_UNREADABLE};
    if (at->linking == PYTHON_ENTRY_FRAMES &&
        python_number(reader, frame + at->frame_owner, 1) >= OWNED_BY_C_STACK)
        return (struct python_step){PYTHON_CALL, .address = frame};

    struct python_step step = {PYTHON_FRAME, frame,
                               .code = python_reference(reader, frame + at->frame_code)};
    if (python_type_of(reader, step.code) != python.code_type)
        return (struct python_step){.kind = PYTHON_UNREADABLE};
    place(reader, &step);
    cursor->call_ends = is_outermost_of_call(cursor, frame);
    return step;
}

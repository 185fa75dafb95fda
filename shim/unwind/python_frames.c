#include "unwind/python_frames.h"

#include <string.h>

enum {
    INSTRUCTION_BYTES = 2,
    EMPTY_CALLS_MAX = 2 /* the script's own, and the mark at the end of the list */
};

/* Where on the calling thread's stack a state's innermost call is, or UINTPTR_MAX. */
static uintptr_t call_within(uintptr_t state, bool is_trusted, struct span stack)
{
    uintptr_t slot = state + python.at.state_call;
    uintptr_t call = state && (is_trusted || sys_readable(slot)) ? python_word(NULL, slot) : 0;
    return span_has(stack, call) ? call : UINTPTR_MAX;
}

uintptr_t python_search_state(uintptr_t own, uintptr_t *borrowed, uintptr_t sp)
{
    uintptr_t current = python.current_state();
    if (python.at.follows_swaps)
        return current;
    if (python.is_finalizing() || (own && python.newest_interpreter() == python.main_interpreter()))
        return own;
    /* The thread may be in a subinterpreter, or use a state that another thread made. `current` is
     * that of whoever has the GIL, so it is this thread's only if its call is on this stack. */
    struct span stack = python_stack_above(sp);
    uintptr_t innermost = call_within(own, true, stack);
    uintptr_t call = call_within(current, current == *borrowed, stack);
    if (call < innermost)
        return *borrowed = current;
    return *borrowed != current && call_within(*borrowed, false, stack) < innermost ? *borrowed
                                                                                    : own;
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

struct python_place python_place_of(struct stack_reader *reader, uintptr_t frame)
{
    const struct python_layout *at = &python.at;
    uintptr_t code = python_reference(reader, frame + at->frame_code);
    if (python_type_of(reader, code) != python.code_type)
        return (struct python_place){.kind = PYTHON_UNREADABLE};
    intptr_t index =
        at->code_instructions
            ? (intptr_t)(python_word(reader, frame + at->frame_instruction) -
                         instructions_of(reader, frame, code)) /
                  INSTRUCTION_BYTES
            : (int32_t)python_number(reader, frame + at->frame_instruction, sizeof(int));
    struct python_place place = {PYTHON_SHOWN, code,
                                 index < 0 ? SIZE_MAX : (size_t)index * INSTRUCTION_BYTES};
    if (!at->code_instructions)
        return place;
    uintptr_t prologue = code + (at->code_copies ?: at->code_instructions) - at->code_prologue;
    if (index < -1 || index > (intptr_t)python_length(reader, code))
        place.kind = PYTHON_UNREADABLE;
    else if (index < (int32_t)python_number(reader, prologue, sizeof(int)) &&
             python_number(reader, frame + at->frame_owner, 1) != PYTHON_OWNED_BY_GENERATOR)
        place.kind = PYTHON_HIDDEN;
    return place;
}

static bool text_starts_with(struct stack_reader *reader, uintptr_t slot, const char *start)
{
    char text[32];
    size_t size = python_text(reader, python_word(reader, slot), text, sizeof text);
    return size >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

bool python_is_importing(void)
{
    struct stack_reader reader = {0};
    uintptr_t state = python.is_present ? python.own_state() : 0;
    if (!state)
        return false;
    struct python_cursor cursor =
        python_cursor_at(&reader, state, python_innermost(&reader, state));
    for (int left = PYTHON_DEPTH_MAX; left && cursor.frame; left--) {
        uintptr_t frame = python_step(&reader, &cursor).frame;
        uintptr_t code = frame ? python_reference(&reader, frame + python.at.frame_code) : 0;
        if (code && text_starts_with(&reader, code + python.at.code_file, "<frozen importlib"))
            return true;
    }
    return false;
}

bool python_script_has_ended(uintptr_t code)
{
    struct stack_reader reader = {0};
    uintptr_t state = python.is_present && !python.is_finalizing() ? python.current_state() : 0;
    if (!state)
        return false;
    struct python_cursor cursor =
        python_cursor_at(&reader, state, python_innermost(&reader, state));
    struct python_step step = python_step(&reader, &cursor);
    for (int left = EMPTY_CALLS_MAX; step.call && left; left--)
        step = python_step(&reader, &cursor);
    return !step.frame && !step.call &&
           text_starts_with(&reader, code + python.at.code_function, "<module>") &&
           !text_starts_with(&reader, code + python.at.code_file, "<frozen ");
}

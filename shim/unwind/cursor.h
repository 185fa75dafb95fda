/* The general unwinder: it tracks every register, follows every kind of rule, and has no cache. It
 * handles the frames that the fast walker cannot, and checkpoints, which need the registers. */
#pragma once

#include "unwind/reader.h"

struct cursor {
    struct registers registers;
    bool interrupted; /* by a signal: the pc is the next instruction, not a return address */
};

enum cursor_step {
    CURSOR_MOVED,
    CURSOR_OUTERMOST,
    CURSOR_LOST
};

/* An address inside the instruction that the frame is at. */
static inline uintptr_t cursor_address(const struct cursor *cursor)
{
    return cursor->registers.value[REGISTER_PC] - !cursor->interrupted;
}

/* Where a frame keeps its caller's value of a register, if not at some address. */
enum {
    SAVED_IN_PLACE,
    SAVED_ELSEWHERE
};

/* Steps to the caller's frame. `saves` is null, or gets that place for each register. */
enum cursor_step cursor_step_with_saves(struct cursor *cursor, struct stack_reader *reader,
                                        uintptr_t saves[REGISTER_COUNT]);

static inline enum cursor_step cursor_step(struct cursor *cursor, struct stack_reader *reader)
{
    return cursor_step_with_saves(cursor, reader, NULL);
}

/* Finds `function` on the current stack, and gives the registers that its caller will get back. */
bool cursor_find_caller(struct span function, struct registers *caller);

/* Whether the running hook was called, through other code, from another hook. It is false if a
 * signal handler interrupted that other hook. */
bool cursor_serves_other_hook(void);

/* The frames of the threads that a checkpoint stopped: which functions and variables may own a word
 * of a stack, or the value of a register. */
#pragma once

#include "model/code_role.h"
#include "model/run.h"

/* A function or a variable that may own a word. What is unknown is null. */
struct claim {
    const char *function;
    enum code_role role; /* of that function */
    const char *variable;
    const struct local *local;
    uint64_t offset; /* of the word in the variable */
    uint32_t frame;  /* in one thread, an outer frame has a higher number */
};

typedef ARRAY(struct claim) claim_list;

/* Set `run`, and zero the rest. */
struct frames {
    struct run *run;
    ARRAY(struct stopped_frame) frames; /* thread by thread, from the innermost */
    ARRAY(struct frame_start) starts;
    bool starts_sorted;
    ARRAY(struct register_use) registers;
    struct map register_by_slot, register_by_value; /* the last; each leads to an earlier one */
    ARRAY(struct frame_code) codes;
    struct map code_by_address;
};

void frames_free(struct frames *frames);

/* Takes a NOTE_THREAD_FRAME. */
void frames_add(struct frames *frames, const struct note *note);

/* These two add to `claims`. Call them only after the last frames_add: until then, the trace may
 * not have described the frames' addresses. */
void frames_claim_stack(struct frames *frames, uint32_t tid, uint64_t address, claim_list *claims);
void frames_claim_register(struct frames *frames, uint32_t tid, uint64_t value, claim_list *claims);

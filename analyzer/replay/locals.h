/* Turns the pointers on stacks and in registers into edges from functions and their variables.
 *
 * A thread usually has many copies of a pointer: in the variable that owns the block, in the
 * arguments of what that calls, and in leftovers. Only the one that says the most becomes an edge.
 * So a block that one thread alone points at has one holder, however its stack is divided. */
#pragma once

#include "graph/graph.h"
#include "replay/frames.h"

struct thread_pointer {
    uint32_t holder, target;
    uint64_t address; /* if it is on a stack */
    uint64_t value;
};

/* Set `graph` and the frames' `run`, and zero the rest. */
struct locals {
    struct graph *graph;
    struct frames frames;
    claim_list claims; /* scratch */
    ARRAY(struct choice) choices;
    struct map choice_by_target;
};

void locals_free(struct locals *locals);

/* False if the caller must add the edge: the holder is no stack and no registers, or the checkpoint
 * has no frames. */
bool locals_take(struct locals *locals, struct thread_pointer pointer);

/* Adds the edges. Call it before graph_finish. */
void locals_finish(struct locals *locals);

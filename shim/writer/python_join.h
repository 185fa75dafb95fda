/* Makes one stack of the native frames that were just walked and the Python frames that were just
 * read. The outer part that it shares with the last such stack keeps its keys and numbers. It does
 * not lock, allocate from the program's heap, or touch errno. */
#pragma once

#include "writer/lane.h"

/* A Python frame's number; or 0, and where the call that runs the frames before it is. */
struct python_piece {
    uint32_t frame;
    uint32_t address; /* of the frame: its low bits */
    uintptr_t call;
};

struct python_pieces {
    struct python_piece *items; /* the innermost first */
    size_t count, capacity;
    bool is_cut; /* outer frames are left out */
};

/* The last stack that a lane joined. Zeroed, it is empty. */
struct joined_stack {
    struct walk_frame *frames; /* the outermost first */
    size_t depth, capacity;
    uint64_t root; /* the frames' keys and numbers hold while this is the same */
};

/* Returns the stack's number. Frames whose call is not among the native ones, as where those are
 * truncated, go outside them. `seed` must change whenever stacks are numbered afresh. */
uint32_t python_join(struct lane *lane, struct joined_stack *last,
                     const struct python_pieces *pieces, uint64_t seed);

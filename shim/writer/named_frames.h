/* Frames that are in no module's file, so that only the shim can name them: Python's, and a JIT's.
 * Frames with equal names are one frame. Nothing here locks, or allocates from the program's heap.
 */
#pragma once

#include "writer/lane.h"

enum {
    FRAME_NAME_BYTES_MAX = 1024 /* of a function or a file; a longer one is cut */
};

/* The texts need no terminator. What is unknown is empty, or 0. */
struct frame_names {
    const char *function, *file;
    size_t function_size, file_size;
    uint32_t line;
};

/* Starts afresh, in a new process image. */
void named_frames_start(void);

/* The frame's number, or 0 if there is no room for it. Its first use records it. `kind` is
 * MODULE_PYTHON or MODULE_JIT. */
uint32_t named_frame(enum module_flags kind, const struct frame_names *names);

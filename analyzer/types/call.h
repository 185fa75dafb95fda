/* What one call in a stack says about the type of the block that was allocated beneath it. */
#pragma once

#include "types/type.h"

enum {
    CALL_TYPES_MAX = 4
};

/* Traces store these flags. */
enum call_flags {
    /* The function hands the block on to its caller, so the caller's call is evidence too: it
     * returns the result unchanged, or is a library's allocating code that knows no type. */
    CALL_PASSES_ON = 1,
    /* The one type is certain, since a library's allocating function was instantiated for it. */
    CALL_CERTAIN = 2,
    /* With CALL_CERTAIN: the compiler may have merged this function with another instance of it.
     * So if the next call outwards has CALL_CERTAIN too, that one is believed instead. */
    CALL_MAY_BE_MERGED = 4,
    /* The size was computed as a count times the size of an element. */
    CALL_COUNTED = 8,
    /* It is a library's allocating code, so calls further in were on its behalf. What their results
     * reach says nothing. */
    CALL_OF_LIBRARY = 16,
    /* With CALL_CERTAIN: the block may yet be of another type, if its owner says so. Rust's collect
     * reuses a Vec's buffer, and its compiler merges the program's own functions too. */
    CALL_MAY_BE_RETYPED = 32,
    /* The result reaches the first type only on some paths, so some of the call's blocks may have
     * another. The next three bits say this of the other types. */
    CALL_FIRST_IS_DOUBTFUL = 64,
    /* With CALL_PASSES_ON: on some other path the function keeps the block for itself. */
    CALL_MAY_KEEP = 1024,
    /* With CALL_PASSES_ON: the function does more with the block than hand it on. It may be an
     * arena, which returns the start of a new chunk and keeps the rest for later. */
    CALL_MAY_CUT_UP = 2048,
    /* With CALL_CERTAIN: the block comes from an allocator of the program's choice. So the type
     * holds only if no call further in has CALL_MAY_CUT_UP. */
    CALL_UNLESS_CUT_UP = 4096,
    /* With CALL_MAY_BE_MERGED: if the caller has a second certain type, that one is meant. A
     * function of libc++'s deque makes both its buffers and its map, through different callees. */
    CALL_PICKS_SECOND = 8192,
    /* Its result was not followed, for want of capstone. */
    CALL_NOT_FOLLOWED = 16384,
};

struct call_evidence {
    unsigned flags;
    /* With CALL_CERTAIN, the block's type; an array of unknown length for a buffer. Otherwise the
     * targets of the typed pointers that the call's result provably reaches. Unused ones are null.
     */
    struct type *types[CALL_TYPES_MAX];
};

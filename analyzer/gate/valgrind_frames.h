/* Matches a stack against the frames of one of valgrind's suppressions. */
#pragma once

#include "model/stacks.h"

/* `frames` has lines such as "fun:malloc", "obj:/usr/lib/libz*", "src:zip.c:12" and "...". They
 * must match the innermost frames, in order. */
bool valgrind_frames_match(const char *frames, const struct stacks *stacks, uint32_t stack);

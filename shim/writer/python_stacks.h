/* Puts a thread's Python frames among its native ones, each inside the call of the interpreter that
 * runs it.
 *
 * One native stack can stand for many Python ones. So the stack cache holds a base for it, in place
 * of a number, and the base and a hash of the Python frames then lead to the number. */
#pragma once

#include "writer/lane.h"

/* Starts afresh, in a new process image. */
void python_stacks_start(void);

/* The number of a stack that the stack cache has a base for. */
uint32_t python_stack_of_base(struct lane *lane, const struct call *call, uint32_t base);

/* The number of the stack that was just walked, whose native frames have this key. It is 0 if that
 * cannot have Python frames. */
uint32_t python_stack_of_walk(struct lane *lane, const struct call *call, uint64_t key);

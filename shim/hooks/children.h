/* Detects children that no hook saw start, as by a bare system call or wordexp. When a child is
 * waited for, the kernel adds its page faults to a total in the parent. A rise in that total
 * reveals such a child, provided that the image has no other children. */
#pragma once

#include "writer/lane.h"

void children_start(bool forked);

/* A hook has seen a child, or an attempt at one. A vfork child may call it. */
void children_expect(void);

void children_note_unseen(struct lane *lane);

/* The shim has waited for a child of its own. Its page faults must not count as the program's. */
void children_discount(uint64_t faults);

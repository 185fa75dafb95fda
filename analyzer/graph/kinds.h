/* Sorts blocks into kinds, which a report does not tell apart. Blocks of one kind have the same
 * type, user's frame, owner and phase. If their type is unknown, their innermost frames stand for
 * it. Kinds are numbered in the order in which their stacks first allocated. */
#pragma once

#include "graph/graph.h"

/* Takes from the stacks what kinds_find will need of a class. */
void kinds_hash_frames(struct block_class *class, const struct stacks *stacks);

void kinds_find(struct graph *graph);

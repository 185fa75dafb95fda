/* The wording that the terminal and the viewer's page share. Nothing here prints. Each text is the
 * caller's to free, has no full stop, and may contain names from the trace as they are. */
#pragma once

#include "base/map.h"
#include "base/units.h"
#include "model/run.h"

#define TRUNCATED_STACK "(no more of the stack is known)"

char *describe_frame(const struct source_frame *frame);       /* "parse at json.c:12" */
char *describe_frame_place(const struct source_frame *frame); /* "json.c:12", a module, or null */

/* A container such as std::vector takes many frames to reach the allocator. This skips all but the
 * outermost of them, which is the one that the program called. */
struct stack_cursor skip_container_code(struct stack_cursor cursor);

/* The index of the first frame, from the innermost, that is neither container code nor a wrapper
 * such as xmalloc. A function is neither chosen nor counted if `hidden`, which may be null, has the
 * map_pair of its frame and its index in that frame. */
size_t user_frame(const struct stacks *stacks, uint32_t stack, const struct map *hidden);

/* Describes the user's frame or, if that calls a container, the function that it calls. */
char *describe_site(const struct run *run, uint32_t stack);

/* Null for blocks below the top of the tree, since the entry above holds those. */
char *describe_dominator_holder(const struct run *run, const struct dominator *entry);

char *describe_hits_outside_heap(const struct run *run, const struct hit_group *group);

/* `holding` is the blocks that contain it: all, or with a `root`, those that the root reaches. */
char *describe_sentinel(const struct sentinel *sentinel, struct amount holding, const char *root);
char *describe_leaks(const struct checkpoint *checkpoint);

/* A warning for each thing that the checkpoint could not see. */
word_list describe_blind_spots(const struct process *process, const struct checkpoint *checkpoint);

char *describe_sampling(const struct process *process); /* null if its figures are exact */
char *describe_command(const struct process *process);
char *describe_checkpoint(const struct process *process, const struct checkpoint *checkpoint);
struct words describe_amount(struct amount amount); /* "1.50 KiB in 3 blocks" */

/* The wording that the terminal and the viewer's page share. Nothing here prints. Each text is the
 * caller's to free, has no full stop, and may contain names from the trace as they are. */
#pragma once

#include "base/units.h"
#include "model/run.h"
#include "output/frame_words.h"

char *describe_hits_outside_heap(const struct run *run, const struct hit_group *group);
char *describe_erased_hits(const struct sentinel *sentinel); /* null if there are none */

/* `holding` is the blocks that contain it: all, or with a `root`, those that the root reaches. */
char *describe_sentinel(const struct sentinel *sentinel, struct amount holding, const char *root);
char *describe_leaks(const struct checkpoint *checkpoint);

/* A warning for each thing that the checkpoint could not see. */
word_list describe_blind_spots(const struct process *process, const struct checkpoint *checkpoint);

/* What --max-size has taken out of the trace, a sentence each. It is empty if nothing was. */
word_list describe_dropped(const struct run *run);

/* What follows "the trace began late: ", or null if it began with its process. */
char *describe_late_start(const struct run *run);

char *describe_sampling(const struct process *process); /* null if its figures are exact */
char *describe_command(const struct process *process);
char *describe_ending(const struct process *process); /* "exit status 0" */
char *describe_checkpoint(const struct process *process, const struct checkpoint *checkpoint);
char *describe_mark(const struct process *process, const struct mark *mark);
struct words describe_amount(struct amount amount); /* "1.50 KiB in 3 blocks" */

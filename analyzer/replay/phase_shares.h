/* Keeps the owners' and the counters' figures in each phase, as model/shares.h describes them. The
 * work at a phase's edge is only for those that have changed since the last edge. */
#pragma once

#include "replay/image.h"

/* Whatever changes an owner's heap figures, or a counter, says so before the next phase edge. */
void shares_note_owner(struct image *image, uint32_t index);
void shares_note_counter(struct image *image, uint32_t index);
/* Adds those changes to the innermost open phase. It may be called at any time. */
void shares_fold(struct image *image);
void shares_close(struct image *image, struct open_phase *open, struct open_phase *parent);
void shares_finish(struct image *image);
/* These work out what a keyframe does not store: first, and once the blocks are counted. */
void shares_restore_process(struct process *process);
void shares_restore_image(struct image *image);

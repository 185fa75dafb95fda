/* Acts on a running process image from outside, through its file in the spool: adds notes to its
 * trace, which takes no signal, and asks it for checkpoints, which takes one. */
#pragma once

#include "trace/spool_file.h"

/* One visitor at a time may write a note or ask. False if another is, unless it `waits`. */
bool control_lock(const struct spool_file *file, bool waits);
void control_unlock(const struct spool_file *file);

/* Returns 0 or a negative errno. */
int control_mark_phase(const struct spool_file *file, _Atomic uint64_t *solo, enum note_type type,
                       const char *name);

static inline bool control_request_pending(const struct spool_file *file)
{
    return file->control->served != file->control->asked;
}

/* Only while it is not waiting. Then knock, every few milliseconds, until it is served. */
void control_request_checkpoint(const struct spool_file *file, const char *name);
void control_send_signal(const struct spool_file *file);

/* Takes back the request, whoever made it. False if there is none that has not been begun. */
bool control_cancel_request(const struct spool_file *file);

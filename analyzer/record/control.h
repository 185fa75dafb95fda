/* Acts on a running process image from outside, through its file in the spool. It adds notes to the
 * trace, which needs no signal, and requests checkpoints, which needs one. */
#pragma once

#include "trace/spool_file.h"

/* 0 for a process that is gone. */
uint64_t process_rss(uint32_t pid);
uint64_t process_cpu_ns(uint32_t pid);

/* Hold this lock to write a note or make a request. False if it is taken, unless `waits` is set. */
bool control_lock(const struct spool_file *file, bool waits);
void control_unlock(const struct spool_file *file);

/* Returns 0 or a negative errno. */
int control_mark_phase(const struct spool_file *file, _Atomic uint64_t *solo, enum note_type type,
                       const char *name);

static inline bool control_request_pending(const struct spool_file *file)
{
    return file->control->served != file->control->asked;
}

/* No request may be pending. Then send the signal every few milliseconds, until it is served. */
void control_request_checkpoint(const struct spool_file *file, const char *name);
void control_send_signal(const struct spool_file *file);

/* Cancels the pending request, whoever made it. False if there is none, or if it has begun. */
bool control_cancel_request(const struct spool_file *file);

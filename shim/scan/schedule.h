/* Decides when the options that follow the heap, such as --checkpoint-on-growth, take a checkpoint.
 *
 * The hook that finds one due only pauses tracing, and the next hook to begin takes it. By then the
 * program has stored the pointer to its newest block, and has not yet freed anything.
 *
 * Nothing here calls malloc, takes a lock that it would wait for, or touches errno. */
#pragma once

#include "writer/lane.h"

/* Whether any option needs the count of live bytes. */
extern bool schedule_counts;

/* In each new image. A forked child keeps its parent's count and thresholds. `can_count` says
 * that every block is recorded, and that the allocator tells usable sizes. */
void schedule_start(bool can_count);

/* In a hook, for a block of the main allocator. A free gives what schedule_size_of said while the
 * block was still live. */
void schedule_allocated(struct lane *lane, const void *block, size_t size, size_t usable);
int64_t schedule_size_of(const void *block, size_t usable);
void schedule_freed(struct lane *lane, int64_t size);

/* The name of the checkpoint that is due, or null. Only one of the threads that ask gets it, and
 * the others allocate slowly until it ends its claim. */
const char *schedule_claim(void);
void schedule_end_claim(void);

/* The same question as `main` returns. */
bool schedule_claim_after_main(void);

/* And as a Python script ends, under --checkpoint-auto. */
bool schedule_claim_after_script(void);

/* True once, within a few dozen events of Python's beginning to shut down, under
 * --checkpoint-auto. */
bool schedule_claim_end_of_python(void);

/* After any checkpoint, with parking_lock still held. */
void schedule_took(uint64_t pause_ns);

/* For a new trace of the same process. Tracing must be off. */
void schedule_forget(void);

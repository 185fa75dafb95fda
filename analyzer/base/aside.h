/* Runs one function on a second thread, while the caller does something else. Neither may change
 * what the other reads. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

struct aside {
    void (*work)(void *context);
    void *context;
    pthread_t thread;
    bool has_thread;
};

/* The caller sets `work` and `context` first. False if there is no thread to be had; then nothing
 * has been done. */
bool aside_try(struct aside *aside);

/* The same, for work on this many items. If they are few, or there is no thread, it is done now. */
void aside_start(struct aside *aside, size_t items);

void aside_wait(struct aside *aside);

/* Calls `work` for each half of the items, side by side. */
void in_halves(size_t items, void (*work)(void *context, size_t first, size_t end), void *context);

/* A checkpoint: one consistent view of the process's writable memory. */
#pragma once

#include "scan/world.h"

struct checkpoint_options {
    const char *name;
    bool at_exit;
    enum checkpoint_cause cause;
    uint64_t blocked; /* the caller's signal mask */
};

/* The caller holds parking_lock, and this releases it. */
void checkpoint_take(struct lane *lane, struct parked *self, struct checkpoint_options options);

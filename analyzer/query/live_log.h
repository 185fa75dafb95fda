/* What each stack has live at a series of moments, such as a process's checkpoints. Only the
 * changes from one moment to the next are kept, so that hundreds of them take little room. */
#pragma once

#include "model/process.h"

struct live_site {
    uint32_t stack;
    struct amount before, now; /* at the last moment, and at the one that is being counted */
};

struct live_change {
    uint32_t site;
    struct amount added; /* it wraps around if it is a loss */
};

struct live_moment {
    uint32_t index; /* the caller's, such as that of a checkpoint */
    size_t end;     /* of its changes */
};

/* Zeroed, it is empty. */
struct live_log {
    ARRAY(struct live_site) sites;
    struct map site_by_stack;
    ARRAY(struct live_change) changes;
    ARRAY(struct live_moment) moments;
};

/* Count all that is live at a moment, and then end it. */
void live_log_count(struct live_log *log, uint32_t stack, struct amount amount);
void live_log_end_moment(struct live_log *log, uint32_t index);

/* The log of a sampled process's marks. */
struct live_log live_log_of_marks(const struct marks *marks);

void live_log_free(struct live_log *log);

/* What `record` does to the running images at each turn: it samples their RSS, into a lane of each
 * one's own, and asks them for the checkpoints that are due. */
#pragma once

#include "base/array.h"
#include "trace/spool.h"

struct monitored_image {
    uint64_t count, rss;
    uint64_t checkpoint_time; /* when the last was served */
    bool asked;
};

struct monitor {
    struct sink sink;
    enum stamp_clock clock;
    uint64_t checkpoint_interval_ns;      /* or 0 */
    ARRAY(struct monitored_image) images; /* by number */
};

/* 0 for a process that is gone. */
uint64_t process_rss(uint32_t pid);

void monitor_poll(struct monitor *monitor, const struct spool *spool);

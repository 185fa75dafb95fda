/* What `record` does to the running images at each turn: it samples their RSS, into a lane of each
 * one's own, and asks them for the checkpoints that are due. */
#pragma once

#include "base/array.h"
#include "trace/spool.h"

struct sampled_image {
    uint64_t count, rss;
    uint64_t checkpoint_time; /* when the last was served */
    bool asked;
};

struct sampler {
    struct sink sink;
    enum stamp_clock clock;
    uint64_t checkpoint_interval_ns;    /* or 0 */
    ARRAY(struct sampled_image) images; /* by number */
};

/* 0 for a process that is gone. */
uint64_t process_rss(uint32_t pid);

void sampler_take(struct sampler *sampler, const struct spool *spool);

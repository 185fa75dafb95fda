/* Samples the RSS of the running images from outside, into a lane of each one's own. */
#pragma once

#include "base/array.h"
#include "trace/spool.h"

struct sampled_image {
    uint64_t count, rss;
};

struct sampler {
    struct sink sink;
    enum stamp_clock clock;
    ARRAY(struct sampled_image) images; /* by number */
};

void sampler_take(struct sampler *sampler, const struct spool *spool);

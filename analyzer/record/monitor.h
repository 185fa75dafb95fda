/* What `record` does for the running images at each poll: it reads their RSS, which it writes to
 * each image's LANE_MONITOR, and requests the periodic checkpoints that are due. An image that is
 * killed takes no last reading of its own, so the monitor's is written for it. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "record/oom.h"
#include "trace/spool.h"

struct monitored_image {
    uint32_t number;
    uint64_t count, rss;
    uint64_t checkpoint_time; /* when the last checkpoint finished */
    bool asked;
    uint64_t stamp, time_ns, cpu_ns; /* of the last poll that found it with memory */
    struct oom_watch oom;
};

struct monitor {
    struct sink sink;
    enum stamp_clock clock;
    uint64_t checkpoint_interval_ns;      /* or 0 */
    ARRAY(struct monitored_image) images; /* those that have not ended */
    struct map image_by_number;
};

/* For spool_each_running, with a monitor as the context. */
void monitor_poll(void *context, const struct spool_file *file);

/* For spool_pass. It passes everything on to the monitor's own sink. */
struct sink monitor_sink(struct monitor *monitor);

void monitor_free(struct monitor *monitor);

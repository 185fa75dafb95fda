#include "output/unexamined_rss.h"

#include <inttypes.h>

#include "base/units.h"

enum {
    /* The RSS must be twice the heap, and so much more. */
    EXCESS_BYTES_MIN = 16 << 20,
    /* It must stay there for so long, and for a tenth of the run. */
    DURATION_NS_MIN = 250000000,
    RUN_DIVISOR = 10
};

struct stretch {
    uint64_t start, end; /* stamps */
};

static bool is_far_above(const struct process *process, uint64_t rss, uint64_t heap)
{
    uint64_t own = rss - MIN(rss, process->totals.tracer_bytes);
    return own - MIN(own, heap) >= MAX(EXCESS_BYTES_MIN, heap);
}

/* What follows the last checkpoint that saw it. That is nothing if one was in its later half. */
static struct stretch unexamined_part(const struct process *process, struct stretch whole)
{
    struct stretch part = whole;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        if (checkpoint->end_stamp >= whole.start && checkpoint->stamp <= whole.end &&
            is_far_above(process, checkpoint->resident.total_bytes, checkpoint->live.bytes))
            part.start = MIN(checkpoint->end_stamp, whole.end);
    return part.start - whole.start < whole.end - part.start ? part : (struct stretch){0};
}

static struct stretch find_longest(const struct process *process)
{
    const struct timeline *timeline = &process->timeline;
    const struct interval *intervals = timeline->intervals.items;
    struct stretch longest = {0};
    for (size_t i = 0; i < timeline->intervals.count; i++) {
        uint64_t start = timeline->start + i * timeline->length;
        struct stretch stretch = {start, start};
        for (; i < timeline->intervals.count &&
               is_far_above(process, intervals[i].rss_bytes, intervals[i].peak_bytes);
             i++)
            stretch.end += timeline->length;
        stretch = unexamined_part(process, stretch);
        longest = stretch.end - stretch.start > longest.end - longest.start ? stretch : longest;
    }
    return longest;
}

/* A round time that puts five checkpoints or more in a stretch, as --checkpoint-every takes it. */
static char *spell_period(uint64_t duration_ns)
{
    uint64_t ms = 1;
    while (ms * 50 <= duration_ns / 1000000)
        ms *= 10;
    return ms < 1000 ? format_string("%" PRIu64 "ms", ms)
                     : format_string("%" PRIu64 "s", ms / 1000);
}

char *describe_unexamined_rss(const struct run *run, const struct process *process)
{
    /* Only `record` reads the RSS all along. With no launcher, a reading may be long out of date.
     */
    if (!run->launched_pid || process_was_attached(process))
        return NULL;
    struct stretch stretch = find_longest(process);
    uint64_t duration = time_between(stretch.start, stretch.end, process->ns_per_stamp);
    if (duration < MAX(DURATION_NS_MIN, process_time(process, process->last_stamp) / RUN_DIVISOR))
        return NULL;
    const struct timeline *timeline = &process->timeline;
    uint64_t offset = stretch.start - timeline->start + (stretch.end - stretch.start) / 2;
    const struct interval *middle =
        &timeline->intervals.items[MIN(offset / timeline->length, timeline->intervals.count - 1)];
    AUTO_FREE char *period = spell_period(duration);
    return format_string(
        "the RSS stayed far above the heap (%s against %s) for %s, starting at %s, "
        "and no checkpoint fell in that time; to see what the RSS is made of, "
        "record with --checkpoint-every %s",
        human_bytes(middle->rss_bytes).text, human_bytes(middle->peak_bytes).text,
        human_time(duration).text, human_time(process_time(process, stretch.start)).text, period);
}

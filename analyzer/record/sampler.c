#include "record/sampler.h"

#include <fcntl.h>
#include <unistd.h>

static uint64_t read_rss(uint32_t pid)
{
    AUTO_FREE char *path = format_string("/proc/%u/statm", pid);
    char text[64] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const char *resident = read(fd, text, sizeof text - 1) > 0 ? strchr(text, ' ') : NULL;
    close(fd);
    return resident ? strtoull(resident, NULL, 10) * getpagesize() : 0;
}

static void sample(void *context, uint32_t number, uint32_t pid)
{
    struct sampler *sampler = context;
    struct sampled_image *image = array_at(&sampler->images, number);
    uint64_t rss = read_rss(pid);
    if (!rss || rss == image->rss)
        return;
    image->rss = rss;

    uint8_t bytes[RECORD_MAX + NOTE_HEAD_MAX + DECODE_PADDING];
    struct record_state state = {.stamp = stamp_now(sampler->clock, clock_gettime)};
    struct note note = {NOTE_SAMPLE, .numbers = {clock_ns(clock_gettime, CLOCK_MONOTONIC), 0, rss}};
    uint8_t *end = record_put(bytes, &state, 0, (struct record){.kind = RECORD_NOTE});
    SINK_PUT(sampler->sink, ENTRY_PIECE,
             .numbers = {number, LANE_OBSERVER, image->count++, 0, state.stamp}, .bytes = bytes,
             .size = note_put_head(end, &note) - bytes);
}

void sampler_take(struct sampler *sampler, const struct spool *spool)
{
    spool_each_running(spool, sample, sampler);
}

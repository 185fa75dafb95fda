/* Tells the observer, if there is one, and keeps the time for it. */
#include "model/image.h"

void replay_keep_time(struct replay *replay, uint64_t stamp, uint64_t time_ns)
{
    struct run *run = replay->run;
    if (!run->start_ns) {
        run->start_ns = time_ns;
        replay->start_stamp = stamp;
    }
    if (stamp <= replay->clock_stamp || time_ns < run->start_ns)
        return;
    replay->clock_stamp = stamp;
    replay->clock_ns = time_ns - run->start_ns;
    if (stamp > replay->start_stamp)
        replay->ns_per_stamp = (double)replay->clock_ns / (double)(stamp - replay->start_stamp);
}

void image_tell(struct image *image, struct news news)
{
    struct replay *replay = image->replay;
    if (!replay->observer)
        return;
    news.stamp = MAX(news.stamp, image->process->last_stamp);
    double rate = image->process->facts.clock == STAMP_CYCLES ? replay->ns_per_stamp : 1;
    double time =
        (double)replay->clock_ns + (double)(int64_t)(news.stamp - replay->clock_stamp) * rate;
    raise_to(&replay->told_ns, time > 0 && time < 0x1p63 ? (uint64_t)time : 0);
    news.process = image->process;
    news.state = &image->observer_state;
    news.time_ns = replay->told_ns;
    replay->observer->hear(replay->observer->context, &news);
}

void image_tell_bytes(struct image *image, struct news news, const struct block *block)
{
    news.address = block->address;
    news.origin = image_origin(image, block);
    image_tell(image, news);
}

/* Tells the observer, if there is one, and keeps the time for it. */
#include "model/image.h"

void replay_keep_time(struct replay *replay, uint64_t stamp, uint64_t time_ns)
{
    struct run *run = replay->run;
    if (!run->start_ns) {
        run->start_ns = time_ns;
        run->start_stamp = stamp;
    }
    if (stamp <= replay->clock_stamp || time_ns < run->start_ns)
        return;
    replay->clock_stamp = stamp;
    replay->clock_ns = time_ns - run->start_ns;
    if (stamp > run->start_stamp)
        run->ns_per_stamp = (double)replay->clock_ns / (double)(stamp - run->start_stamp);
}

static void deliver(struct image *image, struct news *news)
{
    struct replay *replay = image->replay;
    news->stamp = MAX(news->stamp, image->process->last_stamp);
    if (news->stamp != replay->told_stamp || news->kind > NEWS_WENT) {
        double rate = image->process->facts.clock == STAMP_CYCLES ? replay->run->ns_per_stamp : 1;
        double time =
            (double)replay->clock_ns + (double)(int64_t)(news->stamp - replay->clock_stamp) * rate;
        /* The estimate may fall short of the image's own first reading. */
        time = MAX(time, (double)(int64_t)(image->process->facts.start_ns - replay->run->start_ns));
        raise_to(&replay->told_ns, time > 0 && time < 0x1p63 ? (uint64_t)time : 0);
        replay->told_stamp = news->stamp;
    }
    news->process = image->process;
    news->state = &image->observer_state;
    news->time_ns = replay->told_ns;
    replay->observer->hear(replay->observer->context, news);
}

void image_tell(struct image *image, struct news news)
{
    if (image->replay->observer)
        deliver(image, &news);
}

/* There are so many of these that clearing a whole new one each time would show. */
void image_tell_bytes(struct image *image, enum news_kind kind, const struct block *block,
                      uint64_t stamp)
{
    struct news *news = &image->replay->block_news;
    news->kind = kind;
    news->stamp = stamp;
    news->address = block->address;
    news->slot = block - image->blocks.slots;
    news->origin = image_origin(image, block);
    deliver(image, news);
}

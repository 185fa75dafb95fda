/* Delivers events to the observer, if there is one, with the time since the run began. */
#include "replay/image.h"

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

static void deliver(struct image *image, struct replay_event *event)
{
    struct replay *replay = image->replay;
    event->stamp = MAX(event->stamp, image->process->last_stamp);
    if (event->stamp != replay->event_stamp || !is_block_event(event)) {
        double rate = image->process->facts.clock == STAMP_CYCLES ? replay->run->ns_per_stamp : 1;
        double time =
            (double)replay->clock_ns + (double)(int64_t)(event->stamp - replay->clock_stamp) * rate;
        /* An event cannot be earlier than the start of its image, though this estimate can. */
        time = MAX(time, (double)(int64_t)(image->process->facts.start_ns - replay->run->start_ns));
        raise_to(&replay->event_ns, time > 0 && time < 0x1p63 ? (uint64_t)time : 0);
        replay->event_stamp = event->stamp;
    }
    event->process = image->process;
    event->image = image;
    event->is_from_keyframe = replay->is_restoring;
    event->state = &image->observer_state;
    event->time_ns = replay->event_ns;
    replay->observer->on_event(replay->observer->context, event);
}

void emit(struct image *image, struct replay_event event)
{
    if (image->replay->observer)
        deliver(image, &event);
}

/* Block events reuse one struct, since zeroing a new one for each would slow the replay. */
void emit_block_event(struct image *image, enum event_kind kind, const struct block *block,
                      uint64_t stamp)
{
    struct replay_event *event = &image->replay->block_event;
    event->kind = kind;
    event->stamp = stamp;
    event->address = block->address;
    event->slot = block - image->blocks.slots;
    event->origin = image_origin(image, block);
    deliver(image, event);
}

void replay_each_block(const struct replay_event *event,
                       void (*visit)(void *context, const struct origin *origin,
                                     struct amount amount),
                       void *context)
{
    BLOCKS_EACH (block, &event->image->blocks) {
        struct origin origin = image_origin(event->image, block);
        visit(context, &origin, image_amount(event->image, block));
    }
}

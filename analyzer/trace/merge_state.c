/* Saves what the merge holds, and restores it, so that a keyframe can come between any two frames.
 */
#include "trace/merge_lanes.h"

static struct saved_lane save_lane(const struct lane *lane)
{
    struct saved_lane saved = {lane->number, lane->sequence, lane->received, .state = lane->state};
    for (const struct slice *slice = lane->first; slice; slice = slice->next) {
        bool is_open = slice == lane->first; /* so the lane's state is where it goes on from */
        const uint8_t *start = is_open ? lane->cursor : slice->bytes;
        array_push(&saved.slices,
                   {slice->starts_chunk && !is_open, .base_stamp = slice->base_stamp});
        array_append(&array_last(&saved.slices)->records, start,
                     slice->bytes + slice->size - start);
    }
    return saved;
}

saved_streams merge_save(const struct merge *merge)
{
    saved_streams streams = {0};
    ARRAY_EACH (each, &merge->images) {
        const struct merged_image *image = *each;
        if (image->finished)
            continue;
        array_push(&streams, {image->number, image->facts, image->end, image->damaged,
                              image->consumer, .consumer = image->consumer});
        ARRAY_EACH (lane, &image->lanes)
            array_push(&array_last(&streams)->lanes, save_lane(*lane));
    }
    return streams;
}

consumer_list merge_running(const struct merge *merge)
{
    consumer_list running = {0};
    ARRAY_EACH (each, &merge->images)
        if (!(*each)->finished && (*each)->consumer)
            array_push(&running, (*each)->consumer);
    return running;
}

bool merge_can_restore(const struct merge *merge, const saved_streams *streams)
{
    CLEANUP(map_free) struct map identities = {0};
    ARRAY_EACH (stream, streams)
        *map_slot(&identities, image_identity(&stream->facts)) = true;
    return !merge->images.count && identities.count == streams->count;
}

void merge_restore(struct merge *merge, const saved_streams *streams)
{
    ARRAY_EACH (stream, streams) {
        struct merged_image *image = merge_image(merge, stream->number, &stream->facts);
        image->consumer = stream->consumer;
        image->end = stream->end;
        image->damaged = stream->damaged;
        ARRAY_EACH (saved, &stream->lanes) {
            struct lane *lane = merge_lane(merge, image, saved->number);
            lane->sequence = saved->sequence;
            lane->received = saved->received;
            lane->state = saved->state;
            ARRAY_EACH (slice, &saved->slices)
                if (slice->records.count)
                    merge_add_slice(merge, lane,
                                    &(struct slice){NULL, slice->starts_chunk, slice->base_stamp,
                                                    slice->records.count},
                                    slice->records.items);
        }
    }
}

#include "trace/merge.h"

#include <assert.h>

#include "trace/merge_lanes.h"

const char *describe_loss(int lost)
{
    return lost == LOST_RECORDER       ? "`record` stopped reading, and --max-size left no room"
           : lost == LOST_NO_ALLOWANCE ? "--max-size is too small for so many threads and processes"
                                       : strerror(lost);
}

struct merge *merge_new(struct merge_consumer consumer)
{
    struct merge *merge = allocate(1, sizeof *merge);
    merge->consumer = consumer;
    return merge;
}

struct merge_consumer merge_redirect(struct merge *merge, struct merge_consumer consumer)
{
    assert(!merge->batch_count);
    struct merge_consumer old = merge->consumer;
    merge->consumer = consumer;
    return old;
}

static void flush_batch(struct merge *merge)
{
    if (merge->batch_count)
        merge->consumer.events(merge->batch_image->consumer, merge->batch, merge->batch_count);
    merge->batch_count = 0;
}

/* An image begins at its first record. For a child, that comes after all that it inherited. */
static void switch_to(struct merge *merge, struct merged_image *image)
{
    flush_batch(merge);
    merge->batch_image = image;
    if (!image->consumer)
        image->consumer = merge->consumer.begin(merge->consumer.context, &image->facts);
}

static void open_first_slice(struct lane *lane)
{
    lane->cursor = lane->first->bytes;
    lane->end = lane->cursor + lane->first->size;
    if (lane->first->starts_chunk)
        lane->state = (struct record_state){.stamp = lane->first->base_stamp};
}

/* After a bad record, skip_chunk drops the rest of its chunk, which is relative to that record. */
static bool next_slice(struct lane *lane, bool skip_chunk)
{
    do {
        struct slice *spent = lane->first;
        lane->first = spent->next;
        free(spent);
    } while (skip_chunk && lane->first && !lane->first->starts_chunk);
    if (lane->first)
        open_first_slice(lane);
    else if (skip_chunk)
        lane->received = UINT64_MAX;
    return lane->first;
}

static void finish_image(struct merge *merge, struct merged_image *image)
{
    assert(!image->finished);
    switch_to(merge, image);
    image->end.fate = image->damaged ? FATE_DAMAGED : image->end.fate;
    merge->consumer.end(image->consumer, image->end);
    ARRAY_EACH (lane, &image->lanes) {
        while ((*lane)->first)
            next_slice(*lane, false);
        free(*lane);
    }
    array_free(&image->lanes);
    map_free(&image->lane_index);
    image->finished = true;
}

/* `event` must be the next free slot of the batch. */
static inline void deliver(struct merge *merge, const struct lane *lane, struct event *event,
                           const struct note *note)
{
    assert(event == &merge->batch[merge->batch_count] && lane->image == merge->batch_image);
    event->lane = lane->index;
    if (event->record.kind == RECORD_NOTE) {
        flush_batch(merge);
        merge->consumer.note(lane->image->consumer, event, note);
    } else if (++merge->batch_count == BATCH_EVENTS) {
        flush_batch(merge);
    }
}

/* False if the lane has no more records. */
static inline bool deliver_record(struct merge *merge, struct lane *lane)
{
    struct event *event = &merge->batch[merge->batch_count];
    struct note note;
    if (!record_get(&lane->cursor, lane->end, &lane->state, &event->record, &note)) {
        lane->image->damaged = true;
        return next_slice(lane, true);
    }
    event->stamp = lane->state.stamp;
    deliver(merge, lane, event, &note);
    return lane->cursor < lane->end || next_slice(lane, false);
}

/* Delivers the lane's records up to a stamp. False if it has no more. */
static inline bool deliver_run(struct merge *merge, struct lane *lane, uint64_t last_stamp,
                               uint64_t *next_stamp)
{
    while (deliver_record(merge, lane))
        if ((*next_stamp = record_peek_stamp(lane->cursor, &lane->state)) > last_stamp)
            return true;
    return false;
}

static void deliver_until(struct merge *merge, uint64_t last_stamp)
{
    queue *lanes = &merge->lanes;
    while (lanes->count && queue_first_key(lanes) <= last_stamp && !merge->passed) {
        struct lane *lane = lanes->items[0].value;
        struct merged_image *image = lane->image;
        assert(lane->first && image->lanes_waiting && !image->finished);
        if (image != merge->batch_image)
            switch_to(merge, image);
        uint64_t next_stamp;
        if (deliver_run(merge, lane, MIN(last_stamp, queue_second_key(lanes)), &next_stamp)) {
            queue_rekey(lanes, next_stamp);
            continue;
        }
        queue_pop(lanes);
        if (--image->lanes_waiting == 0 && image->end.recorded)
            finish_image(merge, image);
    }
    flush_batch(merge);
}

static struct merged_image *add_image(struct merge *merge, uint64_t number, uint32_t *index)
{
    struct merged_image *image = allocate(1, sizeof *image);
    image->number = number;
    array_push(&merge->images, image);
    *index = merge->images.count;
    return image;
}

/* The spool that a killed `record` left describes the same images again, under new numbers. */
struct merged_image *merge_image(struct merge *merge, uint64_t number,
                                 const struct image_facts *facts)
{
    uint32_t *index = map_slot(&merge->by_identity, image_identity(facts));
    if (!*index)
        add_image(merge, number, index)->facts = *facts;
    *map_slot(&merge->by_number, number) = *index;
    return merge->images.items[*index - 1];
}

static void on_image(struct merge *merge, const struct note *entry)
{
    const uint64_t *n = entry->numbers;
    struct image_facts facts = {n[START_PID],   n[START_PARENT_PID], n[START_STAMP],
                                n[START_NS],    n[START_FORK_STAMP], n[START_CUT_STAMP],
                                n[START_CLOCK], n[START_FLAGS],      ""};
    memcpy(facts.allocator, entry->bytes, MIN(entry->size, sizeof facts.allocator - 1));
    merge_image(merge, n[START_IMAGE], &facts);
}

static struct merged_image *image_numbered(struct merge *merge, uint64_t number)
{
    uint32_t *index = map_slot(&merge->by_number, number);
    if (!*index)
        add_image(merge, number, index)->damaged = true;
    return merge->images.items[*index - 1];
}

struct lane *merge_lane(struct merge *merge, struct merged_image *image, uint64_t number)
{
    uint32_t *index = map_slot(&image->lane_index, number);
    if (!*index) {
        limit_allows(&merge->passed, LIMIT_LANES, image->lanes.count + 1);
        struct lane *lane = allocate(1, sizeof *lane);
        *lane = (struct lane){.image = image, .index = image->lanes.count, .number = number};
        array_push(&image->lanes, lane);
        *index = image->lanes.count;
    }
    return image->lanes.items[*index - 1];
}

/* How many of a slice's bytes to skip: those already received, or all if it follows a gap. */
static size_t admit(struct lane *lane, const struct note *entry)
{
    uint64_t sequence = entry->numbers[SLICE_SEQUENCE], offset = entry->numbers[SLICE_OFFSET];
    if (sequence > lane->sequence) {
        lane->image->damaged |= sequence != lane->sequence + 1;
        lane->sequence = sequence;
        lane->received = 0;
    }
    if (sequence < lane->sequence)
        return entry->size;
    if (offset > lane->received) {
        lane->image->damaged = true;
        return entry->size;
    }
    return MIN(lane->received - offset, entry->size);
}

void merge_add_slice(struct merge *merge, struct lane *lane, const struct slice *head,
                     const void *bytes)
{
    struct slice *slice = reallocate(NULL, 1, sizeof *slice + head->size + DECODE_PADDING);
    *slice = *head;
    memset(mempcpy(slice->bytes, bytes, head->size), 0, DECODE_PADDING);
    if (lane->first) {
        lane->last = lane->last->next = slice;
        return;
    }
    lane->first = lane->last = slice;
    open_first_slice(lane);
    lane->image->lanes_waiting++;
    queue_push(&merge->lanes, record_peek_stamp(lane->cursor, &lane->state), lane);
}

static void on_slice(struct merge *merge, const struct note *entry)
{
    struct merged_image *image = image_numbered(merge, entry->numbers[SLICE_IMAGE]);
    if (image->end.recorded)
        return;
    struct lane *lane = merge_lane(merge, image, entry->numbers[SLICE_LANE]);
    size_t skipped = admit(lane, entry), size = entry->size - skipped;
    if (!size)
        return;
    merge_add_slice(merge, lane,
                    &(struct slice){NULL, !lane->received, entry->numbers[SLICE_STAMP], size},
                    (const uint8_t *)entry->bytes + skipped);
    lane->received += size;
}

/* Packed records are in order already, so they bypass the queue. */
static void on_packed(struct merge *merge, const struct note *entry)
{
    AUTO_FREE struct unpacking *unpacking = allocate(1, sizeof *unpacking);
    const struct lane *lane = NULL;
    uint64_t image_number = 0, lane_number = 0;
    for (unpack_start(unpacking, entry, &merge->jumps); unpacking->cursor < unpacking->end;) {
        struct event event;
        struct note note;
        if (!unpack_next(unpacking, &event, &note)) {
            merge_damage(merge);
            break;
        }
        if (!lane || unpacking->image != image_number || unpacking->lane != lane_number) {
            struct merged_image *image = image_numbered(merge, image_number = unpacking->image);
            lane = image->end.recorded ? NULL
                                       : merge_lane(merge, image, lane_number = unpacking->lane);
            if (lane && image != merge->batch_image)
                switch_to(merge, image);
        }
        merge->batch[merge->batch_count] = event;
        if (lane)
            deliver(merge, lane, &merge->batch[merge->batch_count], &note);
    }
    flush_batch(merge);
}

static void on_image_end(struct merge *merge, const struct note *entry)
{
    const uint64_t *n = entry->numbers;
    struct merged_image *image = image_numbered(merge, n[END_IMAGE]);
    if (image->end.recorded)
        return;
    image->end = (struct image_end){n[END_ENDING], n[END_FATE], (int)n[END_EXIT_STATUS],
                                    (int)n[END_LOST], .recorded = true};
    if (!image->lanes_waiting)
        finish_image(merge, image);
}

static void put_entry(void *context, const struct note *entry)
{
    struct merge *merge = context;
    if (merge->passed)
        return;
    if (entry->type == ENTRY_IMAGE)
        on_image(merge, entry);
    else if (entry->type == ENTRY_SLICE && !slice_is_keyframes(entry))
        on_slice(merge, entry);
    else if (entry->type == ENTRY_PACKED)
        on_packed(merge, entry);
    else if (entry->type == ENTRY_JUMPS)
        jumps_take(&merge->jumps, entry);
    else if (entry->type == ENTRY_IMAGE_END)
        on_image_end(merge, entry);
    else if (entry->type == ENTRY_WATERMARK && entry->numbers[0])
        deliver_until(merge, entry->numbers[0] - 1);
    else
        merge->consumer.others.put(merge->consumer.others.context, entry);
}

struct sink merge_sink(struct merge *merge)
{
    return (struct sink){put_entry, merge};
}

enum limit *merge_limit(struct merge *merge)
{
    return &merge->passed;
}

void merge_damage(struct merge *merge)
{
    ARRAY_EACH (image, &merge->images)
        (*image)->damaged |= !(*image)->end.recorded;
}

enum limit merge_finish(struct merge *merge)
{
    deliver_until(merge, UINT64_MAX);
    ARRAY_EACH (image, &merge->images) {
        if (!(*image)->finished)
            finish_image(merge, *image);
        free(*image);
    }
    array_free(&merge->images);
    array_free(&merge->lanes);
    map_free(&merge->by_number);
    map_free(&merge->by_identity);
    jumps_free(&merge->jumps);
    enum limit passed = merge->passed;
    free(merge);
    return passed;
}

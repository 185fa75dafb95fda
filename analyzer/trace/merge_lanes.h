/* The merge's private state, which merge.c runs on and merge_state.c saves and restores. */
#pragma once

#include "base/map.h"
#include "base/queue.h"
#include "trace/merge.h"
#include "trace/unpack.h"

/* Enough for the consumer to prefetch ahead. */
enum {
    BATCH_EVENTS = 512
};

struct slice {
    struct slice *next;
    bool starts_chunk;
    uint64_t base_stamp;
    size_t size;
    uint8_t bytes[];
};

struct lane {
    struct merged_image *image;
    uint32_t index;
    uint64_t number; /* the trace's */
    struct slice *first, *last;
    const uint8_t *cursor, *end; /* in the first slice */
    struct record_state state;
    uint64_t sequence, received; /* the chunk that is arriving, and its bytes so far */
};

struct merged_image {
    struct image_facts facts;
    uint64_t number; /* the trace's */
    void *consumer;  /* null until it has begun */
    ARRAY(struct lane *) lanes;
    struct map lane_index;
    size_t lanes_waiting;
    struct image_end end;
    bool damaged, finished;
};

struct merge {
    struct merge_consumer consumer;
    ARRAY(struct merged_image *) images;
    struct map by_number, by_identity;
    queue lanes; /* those that have a record, by its stamp */
    enum limit passed;
    struct jumps jumps;
    struct merged_image *batch_image;
    size_t batch_count;
    struct event batch[BATCH_EVENTS];
};

/* Each makes the image or the lane if it is new. */
struct merged_image *merge_image(struct merge *merge, uint64_t number,
                                 const struct image_facts *facts);
struct lane *merge_lane(struct merge *merge, struct merged_image *image, uint64_t number);

/* Adds a copy of some records, which must not be none, to those that the lane has yet to deliver.
 */
void merge_add_slice(struct merge *merge, struct lane *lane, const struct slice *head,
                     const void *bytes);

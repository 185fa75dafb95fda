/* Merges the lanes of every process image into one stream of events, in the order of their stamps.
 * It buffers only the records that are newer than the last watermark. */
#pragma once

#include "base/array.h"
#include "base/sink.h"
#include "format/hash.h"
#include "format/spool.h"
#include "trace/limits.h"

struct event {
    struct record record;
    uint64_t stamp;
    uint32_t lane; /* counted from 0 within its image */
};

static inline uint64_t image_identity(const struct image_facts *facts)
{
    return hash_number(facts->pid) ^ facts->start_stamp;
}

struct image_end {
    enum image_ending ending;
    enum image_fate fate;
    int exit_status, lost;
    bool recorded; /* false if the trace stops before the image does; then the rest is unknown */
};

/* Why an image stopped recording, in words. */
const char *describe_loss(int lost);

/* The `image` arguments are what `begin` returned for that process image. */
struct merge_consumer {
    void *context;
    void *(*begin)(void *context, const struct image_facts *facts);
    void (*events)(void *image, const struct event *events, size_t count);
    void (*note)(void *image, const struct event *event, const struct note *note);
    void (*end)(void *image, struct image_end end);
    struct sink others; /* entries that belong to no lane, as they arrive */
};

/* A slice with the modules and frames from before a keyframe belongs to no image's lane. */
static inline bool slice_is_keyframes(const struct note *slice)
{
    return slice->numbers[SLICE_IMAGE] == KEYFRAME_IMAGE &&
           slice->numbers[SLICE_KIND] == LANE_DICTIONARY;
}

struct merge;

struct merge *merge_new(struct merge_consumer consumer);
struct sink merge_sink(struct merge *merge);

/* Between two entries, gives the merge another consumer of the same images. Returns the old one. */
struct merge_consumer merge_redirect(struct merge *merge, struct merge_consumer consumer);

/* The limit that the trace has exceeded, which a consumer may set too. Once it is set, the merge
 * soon stops delivering records. */
enum limit *merge_limit(struct merge *merge);

/* Reports lost entries. Every image that has not ended is marked as damaged. */
void merge_damage(struct merge *merge);

/* What a merge holds of the images that it has not ended, as a keyframe stores it. */
struct saved_slice {
    bool starts_chunk;
    uint64_t base_stamp;
    ARRAY(uint8_t) records;
};

struct saved_lane {
    uint64_t number, sequence, received;
    struct record_state state;
    ARRAY(struct saved_slice) slices;
};

struct saved_stream {
    uint64_t number;
    struct image_facts facts;
    struct image_end end;
    bool damaged, begun;
    ARRAY(struct saved_lane) lanes;
    void *consumer; /* if it has begun */
};

typedef ARRAY(struct saved_stream) saved_streams;

/* All the arrays are copies, and the caller's. */
saved_streams merge_save(const struct merge *merge);

/* What `begin` returned for each image that has not ended. The caller frees the list. */
typedef ARRAY(void *) consumer_list;
consumer_list merge_running(const struct merge *merge);

/* Whether the merge has had no image yet, and each of these can be restored into it. */
bool merge_can_restore(const struct merge *merge, const saved_streams *streams);
void merge_restore(struct merge *merge, const saved_streams *streams);

/* Delivers what is left, ends every image and frees the merge. Returns the limit, as above. */
enum limit merge_finish(struct merge *merge);

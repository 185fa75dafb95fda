/* Merges the lanes of every process image into one stream of events, in the order of their stamps.
 * It buffers only the records that are newer than the last watermark. */
#pragma once

#include "base/sink.h"
#include "format/spool.h"
#include "trace/limits.h"

struct event {
    struct record record;
    uint64_t stamp;
    uint32_t lane; /* counted from 0 within its image */
};

struct image_end {
    enum image_ending ending;
    enum image_fate fate;
    int exit_status, lost;
    bool recorded; /* false if the trace stops before the image does; then the rest is unknown */
};

/* The `image` arguments are what `begin` returned for that process image. */
struct merge_consumer {
    void *context;
    void *(*begin)(void *context, const struct image_facts *facts);
    void (*events)(void *image, const struct event *events, size_t count);
    void (*note)(void *image, const struct event *event, const struct note *note);
    void (*end)(void *image, struct image_end end);
    struct sink others; /* entries that belong to no lane, as they arrive */
};

struct merge;

struct merge *merge_new(struct merge_consumer consumer);
struct sink merge_sink(struct merge *merge);

/* The limit that the trace has exceeded, which a consumer may set too. Once it is set, the merge
 * soon stops delivering records. */
enum limit *merge_limit(struct merge *merge);

/* Reports lost entries. Every image that has not ended is marked as damaged. */
void merge_damage(struct merge *merge);

/* Delivers what is left, ends every image and frees the merge. Returns the limit, as above. */
enum limit merge_finish(struct merge *merge);

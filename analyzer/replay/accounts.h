/* What a block's coming or going does to the figures, and what the observer hears of it. It is all
 * inline, for the replay's inner loop. */
#pragma once

#include "replay/image.h"

/* A site's bytes at the peak are brought up to date only when its bytes next change: until then
 * they are what they were at every peak in between. */
static inline void settle(struct site *site, uint64_t peak_count)
{
    site->bytes_at_peak = site->peak_count == peak_count ? site->bytes_at_peak : site->live_bytes;
    site->peak_count = peak_count;
}

static inline void add_to_owner(struct owner *owner, uint64_t size)
{
    owner->live_bytes += size;
    owner->recent_peak = MAX(owner->recent_peak, owner->live_bytes);
}

static inline void watch_peaks(struct image *image, uint64_t stamp)
{
    struct process *process = image->process;
    uint64_t live = process->totals.live_bytes;
    struct interval *interval = array_last(&process->timeline.intervals);
    interval->peak_bytes = MAX(interval->peak_bytes, live);
    image->recent_peak = MAX(image->recent_peak, live);
    image->uncombined_peak = MAX(image->uncombined_peak, live);
    if (live > process->totals.peak_bytes) {
        process->totals.peak_bytes = live;
        process->peak_stamp = stamp;
        process->peak_phase = array_last(&image->eras)->phase;
    }
    if (live + image->excluded_bytes > image->whole_peak) {
        image->whole_peak = live + image->excluded_bytes;
        image->peak_count++;
    }
}

/* No other image has an event between two calls of this. */
static inline void update_combined_peak(struct image *image, uint64_t live_bytes)
{
    struct replay *replay = image->replay;
    uint64_t others = replay->live_bytes - image->combined_bytes;
    raise_to(&replay->run->combined_peak_bytes, others + image->uncombined_peak);
    replay->live_bytes = others + live_bytes;
    image->combined_bytes = image->uncombined_peak = live_bytes;
}

/* Until it ends, a phase's retained bytes are those of its blocks and its ended children's that are
 * live. */
static inline struct phase *phase_holding(const struct image *image, const struct block *block)
{
    uint32_t depth =
        image->open_phases.count ? image_depth_of(image, image->eras.items[block->era].phase) : 0;
    return depth ? &image->process->phases.items[image->open_phases.items[depth - 1].number - 1]
                 : NULL;
}

/* What is said of a block beside what it says of itself. */
struct detail {
    uint64_t lent_bytes; /* if it is not all of the block that comes or goes */
    uint64_t sample_size;
    uint32_t tid, thread;
    bool inheriting;
};

static inline void emit_block(struct image *image, enum event_kind kind, const struct block *block,
                              uint64_t stamp, struct detail detail)
{
    struct replay_event *event = &image->replay->block_event;
    if (!image->replay->emits_blocks || block->excluded)
        return;
    event->amount =
        detail.lent_bytes ? (struct amount){0, detail.lent_bytes} : image_amount(image, block);
    event->sample_size = detail.sample_size;
    event->tid = detail.tid;
    event->thread = detail.thread;
    event->inheriting = detail.inheriting;
    emit_block_event(image, kind, block, stamp);
}

/* Adds to the live bytes of all that a block counts in, or takes from them: sums wrap. */
static inline void count_live(struct image *image, const struct block *block, uint64_t bytes)
{
    struct process *process = image->process;
    if (block->excluded) {
        image->excluded_bytes += bytes;
        return;
    }
    process->totals.live_bytes += bytes;
    add_to_owner(&process->owners.items[block->owner], bytes);
    if (!block->inherited) {
        struct site *site = &process->sites.items[block->site];
        settle(site, image->peak_count);
        site->live_bytes += bytes;
    }
    struct phase *phase = phase_holding(image, block);
    if (phase)
        phase->retained_bytes += bytes;
}

static inline bool is_excluded(const struct image *image, const struct block *block)
{
    const struct block_mask *mask = image->replay->mask;
    return block->masked ||
           (mask && mask->owner &&
            strcmp(mask->owner, image->process->owners.items[block->owner].name) != 0);
}

/* Counts a block that is new to the process. */
static inline void admit(struct image *image, struct block *block, uint64_t stamp,
                         struct detail detail)
{
    struct block_mask *mask = image->replay->mask;
    if (mask) {
        /* A trace that is being recorded may have grown since the mask was made. */
        block->masked =
            mask->blocks_seen >= mask->passes.count || !mask->passes.items[mask->blocks_seen];
        block->excluded = is_excluded(image, block);
    }
    count_live(image, block, block->size);
    watch_peaks(image, stamp);
    emit_block(image, detail.inheriting ? EVENT_GAINED : EVENT_ALLOCATED, block, stamp, detail);
    if (mask && ++mask->blocks_seen == mask->blocks_by_peak)
        emit(image, (struct replay_event){EVENT_PEAK, .stamp = stamp});
}

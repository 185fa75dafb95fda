/* What the allocation or freeing of a block does to the figures, and the event that an observer
 * gets for it. It is all inline, for the replay's inner loop. */
#pragma once

#include "replay/image.h"
#include "replay/phase_shares.h"

/* After a block's bytes have been added. */
static inline void update_peaks(struct image *image, const struct block *block, uint64_t stamp)
{
    struct process *process = image->process;
    struct owner *owner = &process->owners.items[block->owner];
    raise_to(&owner->recent_peak, owner->live_bytes);
    uint64_t live = process->totals.live_bytes;
    raise_to(&array_last(&process->timeline.intervals)->peak_bytes, live);
    raise_to(&image->recent_peak, live);
    raise_to(&image->uncombined_peak, live);
    if (live > process->totals.peak_bytes) {
        process->totals.peak_bytes = live;
        process->peak_stamp = stamp;
        process->peak_phase = process->current_phase;
    }
    peak_update(&image->whole_peak, live + image->excluded_bytes);
}

/* Ends a batch of one image's events. No other image changed during the batch, so the peak of all
 * of them together is the others' live bytes plus this one's peak. */
static inline void update_combined_peak(struct image *image, uint64_t live_bytes)
{
    struct replay *replay = image->replay;
    uint64_t others = replay->live_bytes - image->combined_bytes;
    raise_to(&replay->run->combined_peak_bytes, others + image->uncombined_peak);
    replay->live_bytes = others + live_bytes;
    image->combined_bytes = image->uncombined_peak = live_bytes;
}

/* The innermost open phase that a block was allocated in, or null. The block counts in that phase's
 * retained bytes, which are added to its parent's when it ends. */
static inline struct phase *phase_holding(const struct image *image, const struct block *block)
{
    uint32_t number = image->process->current_phase;
    if (!number)
        return NULL;
    uint32_t born_in = image->eras.items[block->era].phase;
    if (born_in < number) {
        uint32_t depth = image_depth_of(image, born_in);
        number = depth ? image->open_phases.items[depth - 1].number : 0;
    }
    return number ? &image->process->phases.items[number - 1] : NULL;
}

/* Extra fields of a block event. */
struct detail {
    uint64_t lent_bytes; /* if only these bytes of the block are gained or given up */
    uint64_t sample_size;
    uint32_t tid, thread;
    bool inheriting, short_lived;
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
    event->short_lived = detail.short_lived;
    emit_block_event(image, kind, block, stamp);
}

/* Changes what is live in the process, owner, site and phase that a block counts in. */
static inline void count_live(struct image *image, const struct block *block, struct amount change)
{
    struct process *process = image->process;
    if (block->excluded) {
        image->excluded_bytes += change.bytes;
        return;
    }
    process->totals.live_bytes += change.bytes;
    struct owner *owner = &process->owners.items[block->owner];
    owner->live_bytes += change.bytes;
    if (!owner->has_changed)
        shares_note_owner(image, block->owner);
    if (!block->inherited)
        tally_change(&image_site(image, block)->tally, change, image->whole_peak.count);
    struct phase *phase = phase_holding(image, block);
    if (phase)
        phase->retained_bytes += change.bytes;
}

static inline bool is_excluded(const struct image *image, const struct block *block)
{
    const struct block_mask *mask = image->replay->mask;
    return block->masked ||
           (mask &&
            !filter_takes_owner(mask->terms, image->process->owners.items[block->owner].name));
}

/* Counts a block that is new to the process: allocated, or inherited. */
static inline void count_new(struct image *image, struct block *block, struct amount amount,
                             uint64_t stamp, struct detail detail)
{
    struct replay *replay = image->replay;
    const struct block_mask *mask = replay->mask;
    if (mask) {
        /* A trace that is being recorded may have grown since the mask was made. */
        size_t number = replay->masked_blocks_seen++;
        block->masked = number >= mask->taken.count || !mask->taken.items[number];
        block->excluded = is_excluded(image, block);
    }
    count_live(image, block, amount);
    update_peaks(image, block, stamp);
    emit_block(image, detail.inheriting ? EVENT_GAINED : EVENT_ALLOCATED, block, stamp, detail);
    if (mask && replay->masked_blocks_seen == mask->blocks_by_peak)
        emit(image, (struct replay_event){EVENT_PEAK, .stamp = stamp});
}

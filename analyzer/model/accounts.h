/* What a block's coming or going does to the figures, and what the observer hears of it. It is all
 * inline, for the replay's inner loop. */
#pragma once

#include "model/image.h"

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
    image->untold_peak = MAX(image->untold_peak, live);
    if (live > process->totals.peak_bytes) {
        process->totals.peak_bytes = live;
        process->peak_stamp = stamp;
        process->peak_phase = array_last(&image->eras)->phase;
    }
    if (live + image->hidden_bytes > image->whole_peak) {
        image->whole_peak = live + image->hidden_bytes;
        image->peak_count++;
    }
}

/* No other image has an event between two calls of this. */
static inline void tell_replay(struct image *image, uint64_t live_bytes)
{
    struct replay *replay = image->replay;
    uint64_t others = replay->live_bytes - image->told_bytes;
    raise_to(&replay->run->combined_peak_bytes, others + image->untold_peak);
    replay->live_bytes = others + live_bytes;
    image->told_bytes = image->untold_peak = live_bytes;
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

static inline void tell(struct image *image, enum news_kind kind, const struct block *block,
                        uint64_t stamp, struct detail detail)
{
    struct news *news = &image->replay->block_news;
    if (!image->replay->tells_blocks || block->hidden)
        return;
    news->amount =
        detail.lent_bytes ? (struct amount){0, detail.lent_bytes} : image_amount(image, block);
    news->sample_size = detail.sample_size;
    news->tid = detail.tid;
    news->thread = detail.thread;
    news->inheriting = detail.inheriting;
    image_tell_bytes(image, kind, block, stamp);
}

/* Adds to the live bytes of all that a block counts in, or takes from them: sums wrap. */
static inline void count_live(struct image *image, const struct block *block, uint64_t bytes)
{
    struct process *process = image->process;
    if (block->hidden) {
        image->hidden_bytes += bytes;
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

static inline bool is_hidden(const struct image *image, const struct block *block)
{
    const struct sieve *sieve = image->replay->sieve;
    return block->sieved ||
           (sieve && sieve->owner &&
            strcmp(sieve->owner, image->process->owners.items[block->owner].name) != 0);
}

/* Counts a block that is new to the process. */
static inline void admit(struct image *image, struct block *block, uint64_t stamp,
                         struct detail detail)
{
    struct sieve *sieve = image->replay->sieve;
    if (sieve) {
        /* A trace that is being recorded may have grown since the sieve was made. */
        block->sieved =
            sieve->blocks_seen >= sieve->passes.count || !sieve->passes.items[sieve->blocks_seen];
        block->hidden = is_hidden(image, block);
    }
    count_live(image, block, block->size);
    watch_peaks(image, stamp);
    tell(image, detail.inheriting ? NEWS_CAME : NEWS_BORN, block, stamp, detail);
    if (sieve && ++sieve->blocks_seen == sieve->blocks_by_peak)
        image_tell(image, (struct news){NEWS_PEAK, .stamp = stamp});
}

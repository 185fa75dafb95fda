/* Replays allocations and frees. This is the analyzer's inner loop. */
#include "model/estimate.h"
#include "model/image.h"

enum {
    BUCKET_DISTANCE = 24,
    SLOT_DISTANCE = 12,
    /* A table of fewer blocks than this stays in the processor's cache. */
    PREFETCH_BLOCKS_MIN = 1 << 11
};

/* A site's bytes at the peak are brought up to date only when its bytes next change: until then
 * they are what they were at every peak in between. */
static inline void settle(struct site *site, uint64_t peak_count)
{
    site->bytes_at_peak = site->peak_count == peak_count ? site->bytes_at_peak : site->live_bytes;
    site->peak_count = peak_count;
}

static __attribute__((noinline)) uint32_t new_site(struct image *image, uint64_t local)
{
    struct process *process = image->process;
    struct replay *replay = image->replay;
    uint32_t stack = image_stack(image, local);
    stack =
        replay->sieve ? hiding_apply(&replay->sieve->hiding, &replay->run->stacks, stack) : stack;
    struct site *site = array_keyed(&process->sites, &image->site_by_stack, stack);
    site->stack = stack;
    uint32_t index = site - process->sites.items;
    if (local < image->stacks.count)
        image->stacks.items[local].site = index + 1;
    return index;
}

static inline uint32_t site_of(struct image *image, uint64_t local)
{
    uint32_t known = local < image->stacks.count ? image->stacks.items[local].site : 0;
    return known ? known - 1 : new_site(image, local);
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
static void tell_replay(struct image *image, uint64_t live_bytes)
{
    struct replay *replay = image->replay;
    uint64_t others = replay->live_bytes - image->told_bytes;
    raise_to(&replay->run->combined_peak_bytes, others + image->untold_peak);
    replay->live_bytes = others + live_bytes;
    image->told_bytes = image->untold_peak = live_bytes;
}

/* Until it ends, a phase's retained bytes are those of its blocks and its ended children's that are
 * live. An open phase that began no later than the block's own is that one, or around it. */
static inline struct phase *phase_holding(const struct image *image, const struct block *block)
{
    size_t depth = image->open_phases.count;
    uint32_t born_in = depth ? image->eras.items[block->era].phase : 0;
    while (depth && image->open_phases.items[depth - 1].number > born_in)
        depth--;
    return depth ? &image->process->phases.items[image->open_phases.items[depth - 1].number - 1]
                 : NULL;
}

/* What is said of a block beside what it says of itself. */
struct detail {
    uint64_t lent_bytes; /* if it is not all of the block that comes or goes */
    uint32_t tid;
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
    news->tid = detail.tid;
    news->inheriting = detail.inheriting;
    image_tell_bytes(image, kind, block, stamp);
}

static void lapse_roots(struct image *image, uint64_t address)
{
    ARRAY_EACH (root, &image->roots)
        root->address = root->address == address ? 0 : root->address;
}

/* Adds to the live bytes of all that a block counts in, or takes from them. */
static inline void count_live(struct image *image, const struct block *block, int64_t bytes)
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

static bool is_hidden(const struct image *image, const struct block *block)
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
    count_live(image, block, (int64_t)block->size);
    watch_peaks(image, stamp);
    tell(image, detail.inheriting ? NEWS_CAME : NEWS_BORN, block, stamp, detail);
    if (sieve && ++sieve->blocks_seen == sieve->blocks_by_peak)
        image_tell(image, (struct news){NEWS_PEAK, .stamp = stamp});
}

static inline void discount(struct image *image, const struct block *block, uint64_t stamp)
{
    count_live(image, block, -(int64_t)block->size);
    image->process->totals.frees += block->hidden ? 0 : image_amount(image, block).blocks;
    if (block->named)
        lapse_roots(image, block->address);
    if (image->forks.count)
        forks_log(image, stamp, block, false);
    tell(image, NEWS_FREED, block, stamp, (struct detail){0});
}

/* Returns where the block is afterwards. */
static __attribute__((noinline)) struct block *
release_pieces(struct image *image, const struct block *block, uint64_t stamp)
{
    uint64_t address = block->address;
    pools_release_block(image, block, stamp);
    return blocks_find(&image->blocks, address);
}

static inline void release(struct image *image, struct block *block, uint64_t stamp)
{
    if (block) {
        block = block->pooled ? release_pieces(image, block, stamp) : block;
        discount(image, block, stamp);
        blocks_remove(&image->blocks, block);
    } else {
        image->process->totals.unknown_frees += !image->process->sample_bytes;
    }
}

/* Its address has been handed out again: by a realloc that has not returned yet, or past the shim.
 */
static __attribute__((noinline)) void displace(struct image *image, struct block *block,
                                               uint64_t stamp)
{
    image->process->totals.missed_frees += !block->resizing;
    ARRAY_EACH (lane, &image->lanes)
        lane->resizing = lane->resizing == block->address ? 0 : lane->resizing;
    release(image, block, stamp);
}

static inline void allocate_block(struct image *image, const struct event *event,
                                  const struct lane_context *lane, uint32_t owner_index)
{
    struct process *process = image->process;
    const struct record *record = &event->record;
    uint64_t size = record->size, count = 1, slack = MIN(record->slack, UINT32_MAX);
    if (process->sample_bytes) {
        struct amount estimate = estimate_from_sample(
            size, process->sample_bytes, process->facts.start_stamp + image->samples_seen++);
        size = estimate.bytes;
        slack = count = estimate.blocks;
    }
    if (!record->address)
        return;
    struct block *block = blocks_find(&image->blocks, record->address);
    if (block)
        displace(image, block, event->stamp);
    block = blocks_add(&image->blocks, record->address);
    *block = (struct block){
        record->address,     size, slack, site_of(image, record->stack), image->eras.count - 1,
        .owner = owner_index};

    admit(image, block, event->stamp, (struct detail){.tid = lane->tid});
    if (image->forks.count)
        forks_log(image, event->stamp, block, true);
    if (block->hidden)
        return;

    struct site *site = &process->sites.items[block->site];
    struct owner *owner = &process->owners.items[owner_index];
    site->allocations += count;
    site->allocated_bytes += size;
    owner->allocations += count;
    owner->allocated_bytes += size;
    process->totals.allocations += count;
    process->totals.allocated_bytes += size;
    if (lane->thread) {
        process->threads.items[lane->thread - 1].allocations += count;
        process->threads.items[lane->thread - 1].allocated_bytes += size;
    }
}

static void begin_resize(struct image *image, struct lane_context *lane, uint64_t address)
{
    struct block *block = blocks_find(&image->blocks, address);
    lane->resizing = block ? address : 0;
    lane->resizing_owner = block ? block->owner : 0;
    if (block)
        block->resizing = true;
    else
        image->process->totals.unknown_frees += !image->process->sample_bytes;
}

static void end_resize(struct image *image, struct lane_context *lane, const struct event *event)
{
    struct block *old = lane->resizing ? blocks_find(&image->blocks, lane->resizing) : NULL;
    lane->resizing = 0;
    if (old && event->record.kind == RECORD_RESIZE_FAILED)
        old->resizing = false;
    else if (old)
        release(image, old, event->stamp);
    if (event->record.kind == RECORD_RESIZED)
        allocate_block(image, event, lane, lane->owner ? lane->owner : lane->resizing_owner);
}

__attribute__((flatten)) void heap_apply(void *context, const struct event *events, size_t count)
{
    struct image *image = context;
    struct block_table *blocks = image_blocks(image);
    blocks_reserve(blocks, count);
    image_tell(image, (struct news){NEWS_TIME, .stamp = events->stamp});
    size_t prefetched = blocks->count < PREFETCH_BLOCKS_MIN ? 0 : count;
    for (size_t i = 0; i < MIN(prefetched, BUCKET_DISTANCE); i++)
        blocks_prefetch_bucket(blocks, events[i].record.address);
    for (size_t i = 0; i < count; i++) {
        const struct event *event = &events[i];
        if (i + BUCKET_DISTANCE < prefetched)
            blocks_prefetch_bucket(blocks, event[BUCKET_DISTANCE].record.address);
        if (i + SLOT_DISTANCE < prefetched && event[SLOT_DISTANCE].record.kind != RECORD_ALLOC)
            blocks_prefetch_slot(blocks, event[SLOT_DISTANCE].record.address);
        if (event->stamp >= image->process->timeline.end)
            image_reach(image, event->stamp);
        struct lane_context *lane = array_at(&image->lanes, event->lane);
        if (event->record.kind == RECORD_ALLOC)
            allocate_block(image, event, lane, lane->owner);
        else if (event->record.kind == RECORD_FREE)
            release(image, blocks_find(blocks, event->record.address), event->stamp);
        else if (event->record.kind == RECORD_RESIZE_BEGIN)
            begin_resize(image, lane, event->record.address);
        else
            end_resize(image, lane, event);
    }
    image_reach(image, events[count - 1].stamp);
    tell_replay(image, image->process->totals.live_bytes);
}

void heap_release(struct image *image, struct block *block, uint64_t stamp)
{
    release(image, block, stamp);
    tell_replay(image, image->process->totals.live_bytes);
}

void heap_release_within(struct image *image, uint64_t address, uint64_t size, uint64_t stamp)
{
    enum {
        ALIGNMENT = 8,
        OFFSET_MAX = 16 << 20
    };
    struct block *block = NULL;
    /* One that is aligned at an odd offset can start at any byte. */
    for (uint64_t step = ALIGNMENT; !block && step; step /= ALIGNMENT)
        for (uint64_t offset = 0; !block && offset < MIN(size, OFFSET_MAX); offset += step)
            block = blocks_find(image_blocks(image), address + offset);
    if (block)
        heap_release(image, block, stamp);
}

void heap_lend(struct image *image, struct block *block, int64_t bytes, uint64_t stamp)
{
    block->size -= bytes;
    block->slack += bytes;
    if (bytes)
        tell(image, bytes > 0 ? NEWS_WENT : NEWS_CAME, block, stamp,
             (struct detail){.lent_bytes = llabs(bytes)});
    count_live(image, block, -bytes);
    watch_peaks(image, stamp);
    forks_log(image, stamp, block, true);
    tell_replay(image, image->process->totals.live_bytes);
}

void heap_retag(struct image *image, uint64_t address, uint32_t owner, uint64_t stamp)
{
    struct process *process = image->process;
    struct block_table *blocks = image_blocks(image);
    struct block *block = blocks_find(blocks, address | PIECE_TAG) ?: blocks_find(blocks, address);
    if (!block) {
        process->totals.unknown_retags += address && !process->sample_bytes;
        return;
    }
    count_live(image, block, -(int64_t)block->size);
    tell(image, NEWS_WENT, block, stamp, (struct detail){0});
    block->owner = owner;
    block->hidden = is_hidden(image, block);
    count_live(image, block, (int64_t)block->size);
    tell(image, NEWS_CAME, block, stamp, (struct detail){0});
    watch_peaks(image, stamp);
    tell_replay(image, process->totals.live_bytes);
    if (image->forks.count)
        forks_log(image, stamp, block, true);
}

void heap_name_root(struct image *image, const char *name, uint64_t address)
{
    struct block_table *blocks = image_blocks(image);
    struct block *block = pools_piece_around(image, address) ?: blocks_around(blocks, address);
    if (block)
        block->named = true;
    else if (address)
        image_warn(image, "the root \"%s\" was given an address that is in no live block", name);
    /* A name that never had a block is no evidence that its block holds nothing. */
    if (block || array_find(&image->roots, name, name))
        array_named(&image->roots, name, name)->address = block ? block->address : 0;
}

void heap_inherit(struct image *image)
{
    struct process *process = image->process;
    BLOCKS_EACH (block, &image->blocks)
        admit(image, block, process->facts.start_stamp, (struct detail){.inheriting = true});
    process->totals.inherited_bytes = process->totals.live_bytes;
    tell_replay(image, process->totals.live_bytes);
}

void heap_finish(struct image *image)
{
    struct process *process = image->process;
    const struct block_table *blocks = image_blocks(image);
    BLOCKS_EACH (block, blocks)
        process->totals.live_blocks += block->hidden ? 0 : image_amount(image, block).blocks;
    ARRAY_EACH (site, &process->sites)
        settle(site, image->peak_count);
    tell_replay(image, 0);
}

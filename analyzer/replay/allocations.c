/* Replays allocations and frees. This is the analyzer's inner loop. */
#include "replay/accounts.h"
#include "replay/estimate.h"

enum {
    BUCKET_DISTANCE = 24,
    SLOT_DISTANCE = 12,
    /* A table of fewer blocks than this stays in the processor's cache. */
    PREFETCH_BLOCKS_MIN = 1 << 11
};

static __attribute__((noinline)) uint32_t new_site(struct image *image, uint64_t local)
{
    struct process *process = image->process;
    struct replay *replay = image->replay;
    uint32_t stack = dictionary_stack(image, local);
    stack = replay->mask ? hiding_apply(&replay->mask->hiding, &replay->run->stacks, stack) : stack;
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

static void lapse_roots(struct image *image, uint64_t address)
{
    ARRAY_EACH (root, &image->roots)
        root->address = root->address == address ? 0 : root->address;
}

static __attribute__((noinline)) void remember_freed(struct image *image, const struct block *block)
{
    residue_add_freed(&image->residue, block_start(block), block_usable(block),
                      image_origin(image, block).stack);
}

static inline void discount(struct image *image, const struct block *block, uint64_t stamp)
{
    count_live(image, block, -block->size);
    image->process->totals.frees += block->excluded ? 0 : image_amount(image, block).blocks;
    if (image->replay->question->freed_sites)
        remember_freed(image, block);
    if (block->named)
        lapse_roots(image, block->address);
    if (image->forks.count)
        forks_log(image, stamp, block, false);
    emit_block(image, EVENT_FREED, block, stamp, (struct detail){0});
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

/* Its address has been handed out again: by a realloc that is under way, or past the shim. */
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
    if (!process->sample_bytes)
        heap_pages_add(&image->heap_pages, block, process->facts.flags & IMAGE_GLIBC);

    admit(image, block, event->stamp,
          (struct detail){.sample_size = process->sample_bytes ? record->size : 0,
                          .tid = lane->tid,
                          .thread = lane->thread});
    if (image->forks.count)
        forks_log(image, event->stamp, block, true);
    if (block->excluded)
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
    if (block && block_may_be_mapped_alone(block))
        raise_to(&image->resized_alignment, address & -address);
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
    emit(image, (struct replay_event){EVENT_TIME, .stamp = events->stamp});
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
    update_combined_peak(image, image->process->totals.live_bytes);
}

void heap_release(struct image *image, struct block *block, uint64_t stamp)
{
    release(image, block, stamp);
    update_combined_peak(image, image->process->totals.live_bytes);
}

void heap_release_within(struct image *image, uint64_t address, uint64_t size, uint64_t stamp)
{
    struct block *block = blocks_starting_in(image_blocks(image), address, size);
    if (block)
        heap_release(image, block, stamp);
}

void heap_lend(struct image *image, struct block *block, int64_t bytes, uint64_t stamp)
{
    block->size -= bytes;
    block->slack += bytes;
    if (bytes)
        emit_block(image, bytes > 0 ? EVENT_GAVE_UP : EVENT_GAINED, block, stamp,
                   (struct detail){.lent_bytes = llabs(bytes)});
    count_live(image, block, -bytes);
    watch_peaks(image, stamp);
    forks_log(image, stamp, block, true);
    update_combined_peak(image, image->process->totals.live_bytes);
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
    count_live(image, block, -block->size);
    emit_block(image, EVENT_GAVE_UP, block, stamp, (struct detail){0});
    block->owner = owner;
    block->excluded = is_excluded(image, block);
    count_live(image, block, block->size);
    emit_block(image, EVENT_GAINED, block, stamp, (struct detail){0});
    watch_peaks(image, stamp);
    update_combined_peak(image, process->totals.live_bytes);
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
    update_combined_peak(image, process->totals.live_bytes);
}

void heap_finish(struct image *image)
{
    struct process *process = image->process;
    const struct block_table *blocks = image_blocks(image);
    BLOCKS_EACH (block, blocks)
        process->totals.live_blocks += block->excluded ? 0 : image_amount(image, block).blocks;
    ARRAY_EACH (site, &process->sites)
        settle(site, image->peak_count);
    update_combined_peak(image, 0);
}

/* Replays allocations and frees. This is the analyzer's inner loop. */
#include <math.h>

#include "format/hash.h"
#include "model/user_frame.h"
#include "replay/accounts.h"

enum {
    BUCKET_DISTANCE = 24,
    SLOT_DISTANCE = 12,
    /* A table of fewer blocks than this stays in the processor's cache. */
    PREFETCH_BLOCKS_MIN = 1 << 11
};

/* What a sample stands for: one block, divided by its chance of being sampled. Both figures are
 * rounded up or down by a draw from `serial`, so that sums of them have no bias. */
static __attribute__((noinline)) struct amount
estimate_from_sample(uint64_t size, uint64_t sample_bytes, uint64_t serial)
{
    double weight = -1 / expm1(-((double)size + 1) / (double)sample_bytes);
    double draw = (double)(hash_number(hash_number(serial)) >> 11) * 0x1p-53;
    return (struct amount){(uint64_t)MIN(weight + draw, UINT32_MAX),
                           size + (uint64_t)MIN((weight - 1) * (double)size + draw, 0x1p62)};
}

uint32_t heap_site(struct image *image, uint32_t whole_stack)
{
    struct process *process = image->process;
    struct replay *replay = image->replay;
    uint32_t stack = hiding_apply(&replay->hiding, &replay->run->stacks, whole_stack);
    struct site *site = array_keyed(&process->sites, &image->site_by_stack, stack);
    site->stack = stack;
    return site - process->sites.items;
}

static __attribute__((noinline)) uint32_t new_source(struct image *image, uint64_t local)
{
    uint32_t whole_stack = dictionary_stack(image, local);
    /* An import takes new paths all the time, so it is enough to ask here. */
    struct interval *now = array_last(&image->process->timeline.intervals);
    now->imports = now->imports || user_frame_imports(&image->replay->run->stacks, whole_stack);
    struct source source = {
        heap_site(image, whole_stack),
        local < image->paths_by_stack.count ? image->paths_by_stack.items[local].path : 0,
        .whole_stack = whole_stack};
    /* Undefined stacks all count in one site, and need only one source. */
    uint32_t *known =
        local < image->stacks.count ? &image->stacks.items[local].source : &image->undefined_source;
    if (!*known) {
        array_push(&image->sources, source);
        *known = image->sources.count;
    }
    return *known - 1;
}

static inline uint32_t source_of(struct image *image, uint64_t local)
{
    uint32_t known = local < image->stacks.count ? image->stacks.items[local].source : 0;
    return known ? known - 1 : new_source(image, local);
}

static __attribute__((noinline)) uint32_t owner_by_rules(struct image *image, uint32_t index)
{
    struct source *source = &image->sources.items[index];
    source->owner = source->owner ?: image_owner_of_stack(image, source->whole_stack) + 1;
    return source->owner - 1;
}

static void lapse_roots(struct image *image, uint64_t address)
{
    ARRAY_EACH (root, &image->roots)
        root->address = root->address == address ? 0 : root->address;
}

static __attribute__((noinline)) void remember_freed(struct image *image, const struct block *block)
{
    residue_add_freed(&image->residue, block_start(block), block_usable(block),
                      image_stack(image, block));
}

/* The first thread is left out of `thread_by_slot`, so a program with one thread needs no table. */
static inline void note_thread(struct image *image, const struct block *block, uint32_t thread)
{
    if (thread != 1)
        *array_at(&image->thread_by_slot, block - image->blocks.slots) = thread;
}

void heap_find_newest(struct image *image)
{
    ARRAY_EACH (newest, &image->newest_by_thread) {
        const struct block *block =
            newest->address ? blocks_find(&image->blocks, newest->address) : NULL;
        if (block)
            note_thread(image, block, newest - image->newest_by_thread.items);
    }
}

/* Counts a block that is being freed as short-lived, if it is. `thread_by_slot` may be out of date
 * for other blocks, but that is harmless: no thread has their address as its newest. */
static inline bool count_short_lived(struct image *image, const struct block *block)
{
    struct newest_block *newest = &image->newest_by_thread.items[1];
    if (newest->address != block->address) {
        size_t slot = block - image->blocks.slots;
        if (slot >= image->thread_by_slot.count)
            return false;
        newest = &image->newest_by_thread.items[image->thread_by_slot.items[slot]];
        if (newest->address != block->address)
            return false;
    }
    newest->address = 0;
    image_site(image, block)->tally.short_lived += newest->counts;
    return true;
}

static inline void count_freed(struct image *image, const struct block *block, uint64_t stamp)
{
    struct amount amount = image_amount(image, block);
    bool short_lived = count_short_lived(image, block);
    count_live(image, block, amount_negated(amount));
    image->process->totals.frees += block->excluded ? 0 : amount.blocks;
    if (image->replay->question->freed_sites)
        remember_freed(image, block);
    if (block->named)
        lapse_roots(image, block->address);
    if (image->forks.count)
        forks_log(image, stamp, block, false);
    emit_block(image, EVENT_FREED, block, stamp, (struct detail){.short_lived = short_lived});
}

static inline void release(struct image *image, struct block_key key, uint64_t stamp)
{
    struct block *block = blocks_search(&image->blocks, key);
    if (!block) {
        image->process->totals.unknown_frees += !image->process->sample_bytes;
        return;
    }
    if (block->pooled)
        pools_release_block(image, block, stamp);
    count_freed(image, block, stamp);
    blocks_remove(&image->blocks, key, block);
}

/* Frees a block whose address has been handed out again: either a realloc of it is under way, or it
 * was freed in a way that the shim did not see. */
static __attribute__((noinline)) void displace(struct image *image, struct block *block,
                                               uint64_t stamp)
{
    image->process->totals.missed_frees += !block->resizing;
    ARRAY_EACH (lane, &image->lanes)
        lane->resizing = lane->resizing == block->address ? 0 : lane->resizing;
    release(image, blocks_key(&image->blocks, block->address), stamp);
}

static inline void allocate_block(struct image *image, const struct event *event,
                                  const struct lane_context *lane, uint32_t owner_index)
{
    struct process *process = image->process;
    const struct record *record = &event->record;
    const uint64_t address = record->address;
    uint64_t size = record->size, count = 1, slack = MIN(record->slack, UINT32_MAX);
    if (process->sample_bytes) {
        struct amount estimate = estimate_from_sample(
            size, process->sample_bytes, process->facts.start_stamp + image->samples_seen++);
        size = estimate.bytes;
        slack = count = estimate.blocks;
    }
    if (!address)
        return;
    struct block_key key = blocks_key(&image->blocks, address);
    struct block *block = blocks_search(&image->blocks, key);
    if (block)
        displace(image, block, event->stamp);
    uint32_t source = source_of(image, record->stack);
    if (process->owner_rules.count && !owner_index)
        owner_index = owner_by_rules(image, source);
    block = blocks_add(&image->blocks, key);
    *block = (struct block){address,
                            size,
                            slack,
                            source,
                            image->eras.count - 1,
                            .owner = owner_index,
                            .exemption = lane->ignores ? EXEMPT_SCOPE : EXEMPT_NOT};
    if (!process->sample_bytes)
        heap_pages_add(&image->heap_pages, block, process->facts.flags & IMAGE_GLIBC);

    struct amount amount = {count, size};
    count_new(image, block, amount, event->stamp,
              (struct detail){.sample_size = process->sample_bytes ? record->size : 0,
                              .tid = lane->tid,
                              .thread = lane->thread});
    image->newest_by_thread.items[lane->thread] = (struct newest_block){address, !block->excluded};
    note_thread(image, block, lane->thread);
    if (image->forks.count)
        forks_log(image, event->stamp, block, true);
    if (block->excluded)
        return;

    struct owner *owner = &process->owners.items[owner_index];
    amount_add(&image_site(image, block)->tally.allocated, amount);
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
        release(image, blocks_key(&image->blocks, old->address), event->stamp);
    if (event->record.kind == RECORD_RESIZED)
        allocate_block(image, event, lane, lane->owner ? lane->owner : lane->resizing_owner);
}

__attribute__((flatten)) void heap_apply(void *context, const struct event *events, size_t count)
{
    struct image *image = context;
    struct block_table *blocks = &image->blocks;
    image_unsort_blocks(image);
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
        if (event->record.kind == RECORD_FREE) {
            release(image, blocks_key(blocks, event->record.address), event->stamp);
            continue;
        }
        struct lane_context *lane = array_at(&image->lanes, event->lane);
        if (event->record.kind == RECORD_ALLOC)
            allocate_block(image, event, lane, lane->owner);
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
    release(image, blocks_key(&image->blocks, block->address), stamp);
    update_combined_peak(image, image->process->totals.live_bytes);
}

void heap_lend(struct image *image, struct block *block, int64_t bytes, uint64_t stamp)
{
    block->size -= bytes;
    block->slack += bytes;
    count_live(image, block, (struct amount){0, -bytes});
    update_peaks(image, block, stamp);
    if (bytes)
        emit_block(image, bytes > 0 ? EVENT_GAVE_UP : EVENT_GAINED, block, stamp,
                   (struct detail){.lent_bytes = llabs(bytes)});
    forks_log(image, stamp, block, true);
    update_combined_peak(image, image->process->totals.live_bytes);
}

static void retag(struct image *image, uint64_t address, uint32_t owner, uint64_t stamp)
{
    struct process *process = image->process;
    struct block_table *blocks = &image->blocks;
    struct block *block = blocks_find(blocks, address | PIECE_TAG) ?: blocks_find(blocks, address);
    if (!block) {
        process->totals.unknown_retags += address && !process->sample_bytes;
        return;
    }
    count_live(image, block, amount_negated(image_amount(image, block)));
    emit_block(image, EVENT_GAVE_UP, block, stamp, (struct detail){0});
    block->owner = owner;
    block->excluded = is_excluded(image, block);
    count_live(image, block, image_amount(image, block));
    emit_block(image, EVENT_GAINED, block, stamp, (struct detail){0});
    update_peaks(image, block, stamp);
    update_combined_peak(image, process->totals.live_bytes);
    if (image->forks.count)
        forks_log(image, stamp, block, true);
}

static void name_root(struct image *image, const char *name, uint64_t address)
{
    struct block_table *blocks = &image->blocks;
    struct block *block = pools_piece_around(image, address) ?: blocks_around(blocks, address);
    if (block)
        block->named = true;
    else if (address)
        image_warn(image, "the root \"%s\" was given an address that is in no live block", name);
    /* A name that never had a block is not listed: a rule would pass because it reaches nothing. */
    if (block || array_find(&image->roots, name, name))
        array_named(&image->roots, name, name)->address = block ? block->address : 0;
    replay_allows(image->replay, LIMIT_ROOTS, image->roots.count);
}

void block_note(struct image *image, const struct event *event, const struct note *note)
{
    const uint64_t *n = note->numbers;
    struct block *block;
    image_unsort_blocks(image);
    if (note->type == NOTE_RETAG)
        retag(image, n[0], dictionary_owner(image, n[1]), event->stamp);
    else if (note->type == NOTE_ROOT)
        name_root(image, note_text(image, note), n[0]);
    else if (note->type == NOTE_DESTROYED &&
             (block = blocks_starting_in(&image->blocks, n[0], n[1])))
        heap_release(image, block, event->stamp);
    else if (note->type == NOTE_EMPTY_ARRAY && (block = blocks_find(&image->blocks, n[0])))
        block->empty_array = true;
}

void heap_count_all(struct image *image, uint64_t stamp)
{
    BLOCKS_EACH (block, &image->blocks)
        count_new(image, block, image_amount(image, block), stamp,
                  (struct detail){.inheriting = true});
    update_combined_peak(image, image->process->totals.live_bytes);
}

/* The totals are kept by adding and subtracting, so they must agree with the blocks that are left.
 */
static __attribute__((unused)) bool totals_match_blocks(const struct image *image)
{
    const struct process *process = image->process;
    uint64_t counted = 0, excluded = 0, inherited = 0, of_owners = 0, of_sites = 0;
    BLOCKS_EACH (block, &image->blocks) {
        *(block->excluded ? &excluded : &counted) += block->size;
        inherited += block->inherited && !block->excluded ? block->size : 0;
    }
    ARRAY_EACH (owner, &process->owners)
        of_owners += owner->live_bytes;
    ARRAY_EACH (site, &process->sites)
        of_sites += site->tally.live.bytes;
    return counted == process->totals.live_bytes && excluded == image->excluded_bytes &&
           of_owners == counted && of_sites + inherited == counted;
}

void heap_finish(struct image *image)
{
    struct process *process = image->process;
    assert(totals_match_blocks(image));
    BLOCKS_EACH (block, &image->blocks)
        process->totals.live_blocks += block->excluded ? 0 : image_amount(image, block).blocks;
    ARRAY_EACH (site, &process->sites) {
        tally_catch_up(&site->tally, image->whole_peak.count);
        process->totals.short_lived += site->tally.short_lived;
    }
    update_combined_peak(image, 0);
}

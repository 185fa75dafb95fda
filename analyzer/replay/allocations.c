/* Replays allocations and frees. This is the analyzer's inner loop. */
#include <math.h>

#include "format/hash.h"
#include "model/user_frame.h"
#include "replay/accounts.h"

enum {
    /* How many events ahead each is fetched. */
    EVENT_DISTANCE = 96,
    BUCKET_DISTANCE = 48,
    SLOT_DISTANCE = 20,
    KEPT_KEYS = 64,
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

/* Most replays need none of these. The inner loop is compiled once for them and once for the rest,
 * and the functions with an `is_plain` rely on that being a constant. */
static bool is_replay_plain(const struct image *image)
{
    const struct replay *replay = image->replay;
    return !image->process->sample_bytes && !image->process->owner_rules.count &&
           !image->forks.count && !replay->mask && !replay->emits_blocks &&
           !replay->question->freed_sites;
}

static inline void count_freed(struct image *image, const struct block *block, uint64_t stamp,
                               bool is_plain)
{
    struct amount amount = is_plain ? (struct amount){1, block->size} : image_amount(image, block);
    bool short_lived = count_short_lived(image, block);
    count_live(image, block, amount_negated(amount));
    image->process->totals.frees += block->excluded ? 0 : amount.blocks;
    if (block->named)
        lapse_roots(image, block->address);
    if (is_plain)
        return;
    if (image->replay->question->freed_sites)
        remember_freed(image, block);
    if (image->forks.count)
        forks_log(image, stamp, block, false);
    emit_block(image, EVENT_FREED, block, stamp, (struct detail){.short_lived = short_lived});
}

static inline void release(struct image *image, struct block_key key, uint64_t stamp, bool is_plain)
{
    struct block *block = blocks_search(&image->blocks, key);
    if (!block) {
        image->process->totals.unknown_frees += !image->process->sample_bytes;
        return;
    }
    if (block->pooled)
        pools_release_block(image, block, stamp);
    count_freed(image, block, stamp, is_plain);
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
    release(image, blocks_key(&image->blocks, block->address), stamp, false);
}

static inline void allocate_block(struct image *image, const struct event *event,
                                  struct block_key key, const struct lane_context *lane,
                                  uint32_t owner_index, bool is_plain)
{
    struct process *process = image->process;
    const struct record *record = &event->record;
    const bool is_sample = !is_plain && process->sample_bytes;
    uint64_t size = record->size, count = 1, slack = MIN(record->slack, UINT32_MAX);
    if (is_sample) {
        struct amount estimate = estimate_from_sample(
            size, process->sample_bytes, process->facts.start_stamp + image->samples_seen++);
        size = estimate.bytes;
        slack = count = estimate.blocks;
    }
    if (!key.address)
        return;
    struct block *slot = blocks_search(&image->blocks, key);
    if (slot)
        displace(image, slot, event->stamp);
    uint32_t source = source_of(image, record->stack);
    if (!is_plain && process->owner_rules.count && !owner_index)
        owner_index = owner_by_rules(image, source);
    uint32_t era = image->eras.count - 1;
    slot = blocks_add(&image->blocks, key);
    *slot = (struct block){key.address, size, slack, source, era, .owner = owner_index};
    if (lane->ignores)
        slot->exemption = EXEMPT_SCOPE;
    if (!is_sample)
        heap_pages_add(&image->heap_pages, slot, process->facts.flags & IMAGE_GLIBC);

    /* Unless a mask changes it, the compiler can know what the figures need without the slot. */
    const struct block made = {.source = source, .era = era, .owner = owner_index};
    const struct block *block = is_plain ? &made : slot;
    struct amount amount = {count, size};
    if (is_plain) {
        count_live(image, block, amount);
        update_peaks(image, block, event->stamp);
    } else {
        count_new(image, slot, amount, event->stamp,
                  (struct detail){.sample_size = is_sample ? record->size : 0,
                                  .tid = lane->tid,
                                  .thread = lane->thread});
    }
    image->newest_by_thread.items[lane->thread] =
        (struct newest_block){key.address, !block->excluded};
    note_thread(image, slot, lane->thread);
    if (!is_plain && image->forks.count)
        forks_log(image, event->stamp, slot, true);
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

static void end_resize(struct image *image, struct lane_context *lane, const struct event *event,
                       bool is_plain)
{
    struct block *old = lane->resizing ? blocks_find(&image->blocks, lane->resizing) : NULL;
    lane->resizing = 0;
    if (old && event->record.kind == RECORD_RESIZE_FAILED)
        old->resizing = false;
    else if (old)
        release(image, blocks_key(&image->blocks, old->address), event->stamp, is_plain);
}

static inline void apply_event(struct image *image, const struct event *event, struct block_key key,
                               bool is_plain)
{
    enum record_kind kind = event->record.kind;
    if (event->stamp >= image->process->timeline.end)
        image_reach(image, event->stamp);
    if (kind == RECORD_FREE) {
        release(image, key, event->stamp, is_plain);
        return;
    }
    struct lane_context *lane = array_at(&image->lanes, event->lane);
    uint32_t owner = lane->owner;
    if (kind == RECORD_RESIZE_BEGIN) {
        begin_resize(image, lane, key.address);
        return;
    }
    if (kind != RECORD_ALLOC) {
        end_resize(image, lane, event, is_plain);
        if (kind != RECORD_RESIZED)
            return;
        owner = owner ?: lane->resizing_owner;
    }
    allocate_block(image, event, key, lane, owner, is_plain);
}

static ALWAYS_INLINE void prefetch_bucket(const struct block_table *blocks,
                                          const struct event *event, struct block_key *key)
{
    *key = blocks_key(blocks, event->record.address);
    __builtin_prefetch(key->bucket);
}

static ALWAYS_INLINE void prefetch_slot(const struct image *image, const struct event *event,
                                        struct block_key key)
{
    if (event->record.kind == RECORD_ALLOC)
        return;
    size_t place = blocks_likely_place(key);
    __builtin_prefetch(&image->blocks.slots[place]);
    if (place < image->thread_by_slot.count)
        __builtin_prefetch(&image->thread_by_slot.items[place]);
}

static ALWAYS_INLINE void apply_events(struct image *image, const struct event *events,
                                       size_t count, bool is_plain)
{
    const struct block_table *blocks = &image->blocks;
    struct block_key keys[KEPT_KEYS];
    size_t slots_until = blocks->count < PREFETCH_BLOCKS_MIN ? 0 : count;
    for (size_t i = 0; i < MIN(count, BUCKET_DISTANCE); i++)
        prefetch_bucket(blocks, &events[i], &keys[i]);
    for (size_t i = 0; i < MIN(slots_until, SLOT_DISTANCE); i++)
        prefetch_slot(image, &events[i], keys[i]);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch((const char *)&events[i] + EVENT_DISTANCE * sizeof *events);
        size_t later = i + BUCKET_DISTANCE;
        if (later < count)
            prefetch_bucket(blocks, &events[later], &keys[later % KEPT_KEYS]);
        later = i + SLOT_DISTANCE;
        if (later < slots_until)
            prefetch_slot(image, &events[later], keys[later % KEPT_KEYS]);
        apply_event(image, &events[i], keys[i % KEPT_KEYS], is_plain);
    }
}

static __attribute__((flatten, noinline)) void apply_plain(struct image *image,
                                                           const struct event *events, size_t count)
{
    apply_events(image, events, count, true);
}

static __attribute__((flatten, noinline)) void apply_any(struct image *image,
                                                         const struct event *events, size_t count)
{
    apply_events(image, events, count, false);
}

void heap_apply(void *context, const struct event *events, size_t count)
{
    struct image *image = context;
    image_unsort_blocks(image);
    blocks_reserve(&image->blocks, count);
    emit(image, (struct replay_event){EVENT_TIME, .stamp = events->stamp});
    (is_replay_plain(image) ? apply_plain : apply_any)(image, events, count);
    image_reach(image, events[count - 1].stamp);
    update_combined_peak(image, image->process->totals.live_bytes);
}

void heap_release(struct image *image, struct block *block, uint64_t stamp)
{
    release(image, blocks_key(&image->blocks, block->address), stamp, false);
    update_combined_peak(image, image->process->totals.live_bytes);
}

#include "query/probe.h"

#include "replay/image.h"

static bool is_waiting_on(const struct probe *probe, const struct image *image)
{
    const struct image_facts *facts = &image->process->facts;
    return !probe->done && probe->pid == facts->pid && probe->start_stamp == facts->start_stamp;
}

static bool is_open(const struct image *image, uint32_t phase)
{
    return !phase || array_find(&image->open_phases, number, phase);
}

static bool was_born_in(const struct image *image, const struct block *block, uint32_t phase)
{
    uint32_t number = image->eras.items[block->era].phase;
    while (number > phase)
        number = process_phase(image->process, number)->parent;
    return number == phase;
}

static void count_block(struct probe *probe, const struct image *image, const struct block *block)
{
    struct origin origin = image_origin(image, block);
    if (probe->owner && strcmp(probe->owner, origin.owner) != 0)
        return;
    struct site_share *site = array_keyed(&probe->sites, &probe->site_index, origin.stack);
    site->stack = origin.stack;
    amount_add(&site->amount, (struct amount){1, block->size});
}

static int by_bytes(const void *first, const void *second)
{
    const struct site_share *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes) ?: COMPARE(b->amount.blocks, a->amount.blocks);
}

static void finish(struct probe *probe, struct image *image)
{
    bool own_only = probe->counted == COUNTS_RETAINED || probe->counted == COUNTS_UNFREED;
    if (probe->counted != COUNTS_ALLOCATED) {
        const struct block_table *blocks = image_blocks(image);
        BLOCKS_EACH (block, blocks)
            if (!own_only || was_born_in(image, block, probe->phase))
                count_block(probe, image, block);
    }
    array_sort(&probe->sites, by_bytes);
    probe->done = true;
}

static uint64_t live_bytes(const struct probe *probe, const struct process *process)
{
    if (!probe->owner)
        return process->totals.live_bytes;
    ARRAY_EACH (owner, &process->owners)
        if (strcmp(owner->name, probe->owner) == 0)
            return owner->live_bytes;
    return 0;
}

static bool is_due(const struct probe *probe, const struct image *image)
{
    const struct process *process = image->process;
    if (probe->checkpoint)
        return process->checkpoints.count == probe->checkpoint;
    if (process->phases.count < probe->phase || probe->counted == COUNTS_UNFREED)
        return false;
    return probe->counted == COUNTS_LIVE_AT_START || !is_open(image, probe->phase) ||
           (probe->counted == COUNTS_LIVE_AT_PEAK && live_bytes(probe, process) == probe->value);
}

/* `allocated` is the address of a block that has just been made, or 0. */
static void poll(struct image *image, uint64_t allocated)
{
    ARRAY_EACH (probe, image->replay->probes) {
        if (!is_waiting_on(probe, image))
            continue;
        bool counts =
            allocated && probe->counted == COUNTS_ALLOCATED && is_open(image, probe->phase);
        const struct block *block = counts ? blocks_find(image_blocks(image), allocated) : NULL;
        if (block)
            count_block(probe, image, block);
        if (is_due(probe, image))
            finish(probe, image);
    }
}

void probed_events(void *image, const struct event *events, size_t count)
{
    poll(image, 0);
    for (const struct event *event = events; event < events + count; event++) {
        enum record_kind kind = event->record.kind;
        heap_apply(image, event, 1);
        poll(image, kind == RECORD_ALLOC || kind == RECORD_RESIZED ? event->record.address : 0);
    }
}

void probed_note(void *image, const struct event *event, const struct note *note)
{
    image_note(image, event, note);
    poll(image, 0);
}

void probed_end(void *context, struct image_end end)
{
    struct image *image = context;
    ARRAY_EACH (probe, image->replay->probes)
        if (is_waiting_on(probe, image))
            finish(probe, image);
    image_end(image, end);
}

void probes_free(probe_list *probes)
{
    ARRAY_EACH (probe, probes) {
        map_free(&probe->site_index);
        array_free(&probe->sites);
    }
    array_free(probes);
}

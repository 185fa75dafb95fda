/* Counts the program's own mappings by call site, and the anonymous ones by phase and owner too. */
#include "replay/image.h"

static struct mapping_site *site_of(struct image *image, const struct mapping *mapping)
{
    struct process *process = image->process;
    mapping_site_list *sites =
        mapping->of_file ? &process->file_mapping_sites : &process->mapping_sites;
    struct mapping_site *site = array_keyed(sites, &image->mapping_site_by_stack,
                                            map_pair(mapping->of_file, mapping->stack));
    site->stack = mapping->stack;
    return site;
}

static void count(struct image *image, const struct mapping *mapping, uint64_t bytes)
{
    struct process *process = image->process;
    struct totals *totals = &process->totals;
    struct owner *owner = &process->owners.items[mapping->owner];
    struct mapping_site *site = site_of(image, mapping);
    raise_to(&site->peak_bytes, site->bytes += bytes);
    if (mapping->of_file) {
        raise_to(&totals->peak_file_mapped_bytes, totals->file_mapped_bytes += bytes);
        return;
    }
    raise_to(&totals->peak_mapped_bytes, totals->mapped_bytes += bytes);
    raise_to(&owner->peak_mapped_bytes, owner->mapped_bytes += bytes);
    ARRAY_EACH (open, &image->open_phases) {
        struct phase *phase = &process->phases.items[open->number - 1];
        raise_to(&phase->peak_mapped_bytes, totals->mapped_bytes);
        phase->retained_mapped_bytes += open->number <= mapping->phase ? bytes : 0;
    }
}

static void remove_mappings(struct image *image, uint64_t start, uint64_t end, uint64_t stamp)
{
    struct mappings *mappings = &image->mappings;
    for (size_t i = mappings_first_after(mappings, start);
         i < mappings->list.count && mappings->list.items[i].start < end; i++) {
        const struct mapping *old = &mappings->list.items[i];
        if (!old->allocators)
            count(image, old, -(MIN(end, old->end) - MAX(start, old->start)));
    }
    mappings_remove(mappings, start, end);
    heap_pages_remove(&image->heap_pages, start, end);
    forks_log_mapping(image, stamp, (struct mapping){.start = start, .end = end}, false);
}

static void add_mapping(struct image *image, struct mapping mapping, uint64_t stamp)
{
    if (mapping.start >= mapping.end)
        return;
    remove_mappings(image, mapping.start, mapping.end, stamp);
    mappings_add(&image->mappings, mapping);
    forks_log_mapping(image, stamp, mapping, true);
    if (!mapping.allocators)
        count(image, &mapping, mapping.end - mapping.start);
    raise_to(&image->process->totals.peak_allocator_mapped_bytes, image->mappings.allocator_bytes);
}

static void begin_remap(struct image *image, struct lane_context *lane, struct mapping range,
                        uint64_t stamp)
{
    const struct mappings *mappings = &image->mappings;
    lane->remapping.count = 0;
    lane->remapping_start = range.start;
    lane->remapping_end = range.end;
    /* An mremap with an old size of 0 copies the mapping at that address. */
    uint64_t end = MAX(range.end, range.start + 1);
    for (size_t i = mappings_first_after(mappings, range.start);
         i < mappings->list.count && mappings->list.items[i].start < end; i++) {
        struct mapping part = mappings->list.items[i];
        part.start = MAX(part.start, range.start);
        part.end = MIN(part.end, range.end);
        array_push(&lane->remapping, part);
    }
    remove_mappings(image, range.start, range.end, stamp);
}

/* As with realloc, the result counts as mapped in the current phase. It keeps its owner unless the
 * thread has set one. */
static void end_remap(struct image *image, struct lane_context *lane, struct mapping range,
                      uint64_t stamp)
{
    if (range.start >= range.end) { /* The mremap failed. */
        ARRAY_EACH (part, &lane->remapping)
            add_mapping(image, *part, stamp);
        return;
    }
    bool moved = range.start != lane->remapping_start;
    pools_release(image, moved ? lane->remapping_start : range.end, lane->remapping_end, stamp);
    if (moved)
        pools_release(image, range.start, range.end, stamp);
    if (!lane->remapping.count) {
        remove_mappings(image, range.start, range.end, stamp);
        return;
    }
    const struct mapping *old = lane->remapping.items;
    add_mapping(image,
                (struct mapping){range.start, range.end, old->stack, lane->owner ?: old->owner,
                                 range.phase, old->allocators, old->of_file},
                stamp);
}

void mapping_note(struct image *image, const struct event *event, const struct note *note)
{
    const uint64_t *n = note->numbers;
    struct lane_context *lane = array_at(&image->lanes, event->lane);
    struct mapping range = {n[0], n[0] + n[1], .phase = image->process->current_phase};
    if (image->pools.pieces.count) /* The range may have some, which it then frees. */
        image_unsort_blocks(image);
    if (note->type == NOTE_REMAP_BEGIN) {
        begin_remap(image, lane, range, event->stamp);
    } else if (note->type == NOTE_REMAP_END) {
        end_remap(image, lane, range, event->stamp);
    } else if (note->type == NOTE_UNMAP) {
        const struct mapping *whole = n[1] ? NULL : mappings_find(&image->mappings, range.start);
        if (whole && whole->of_file && whole->start == range.start)
            range.end = whole->end;
        pools_release(image, range.start, range.end, event->stamp);
        remove_mappings(image, range.start, range.end, event->stamp);
    } else {
        range.stack = dictionary_stack(image, n[2]);
        range.of_file = note->type == NOTE_MAP_FILE;
        range.allocators = n[3] && !range.of_file;
        range.owner = lane->owner || range.allocators || range.of_file
                          ? lane->owner
                          : image_owner_of_stack(image, range.stack);
        range.stack =
            hiding_fold(&image->replay->kind_hiding, &image->replay->run->stacks, range.stack);
        pools_release(image, range.start, range.end, event->stamp);
        add_mapping(image, range, event->stamp);
        if (!range.allocators)
            site_of(image, &range)->calls++;
    }
}

void mapped_inherit(struct image *image)
{
    ARRAY_EACH (mapping, &image->mappings.list) {
        mapping->phase = 0;
        if (!mapping->allocators)
            count(image, mapping, mapping->end - mapping->start);
    }
}

static int by_peak(const void *first, const void *second)
{
    const struct mapping_site *a = first, *b = second;
    return COMPARE(b->peak_bytes, a->peak_bytes) ?: COMPARE(a->stack, b->stack);
}

void mapped_finish(struct image *image)
{
    ARRAY_EACH (lane, &image->lanes)
        array_free(&lane->remapping);
    array_sort(&image->process->mapping_sites, by_peak);
    array_sort(&image->process->file_mapping_sites, by_peak);
}

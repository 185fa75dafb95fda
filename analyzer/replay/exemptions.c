/* Replays what a program says about its leaks. The blocks that a thread ignores as it allocates
 * them are marked by the inner loop. */
#include "replay/image.h"

/* LeakSanitizer passes over an address that is in no block, and programs rely on that. */
static void ignore(struct image *image, uint64_t address, uint64_t stamp)
{
    image_unsort_blocks(image);
    struct block *block =
        pools_piece_around(image, address) ?: blocks_find(&image->blocks, address);
    /* The search visits every block if it finds none, so it is spared an address outside the heap.
     */
    if (!block && extents_find(&image->heap_pages.extents, address))
        block = blocks_around(&image->blocks, address);
    if (!block)
        return;
    block->exemption = EXEMPT_BLOCK;
    forks_log(image, stamp, block, true);
}

static void withdraw_region(struct image *image, struct root_region region)
{
    root_regions *regions = &image->root_regions;
    for (size_t i = regions->count; i--;) {
        if (regions->items[i].start == region.start && regions->items[i].end == region.end) {
            regions->items[i] = regions->items[--regions->count];
            return;
        }
    }
    image_warn(image,
               "a root region was withdrawn that had not been added with that start and size");
}

void exemption_note(struct image *image, const struct event *event, const struct note *note)
{
    struct process *process = image->process;
    const uint64_t *n = note->numbers;
    struct root_region region = {n[0], n[0] + MIN(n[1], UINT64_MAX - n[0])};
    if (process->sample_bytes)
        return;
    if (note->type == NOTE_IGNORE) {
        ignore(image, n[0], event->stamp);
    } else if (note->type == NOTE_ROOT_REGION && n[2]) {
        withdraw_region(image, region);
    } else if (note->type == NOTE_ROOT_REGION) {
        array_push(&image->root_regions, region);
        replay_allows(image->replay, LIMIT_ROOTS, image->root_regions.count);
    } else {
        process->leak_checks_are_off |= n[0];
        if (process->suppressions.count + note->size <= SUPPRESSIONS_BYTES_MAX)
            array_append(&process->suppressions, note->bytes, note->size);
    }
}

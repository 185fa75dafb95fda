/* Replays what changes a live block, apart from its allocation and its free: a new owner, a name as
 * a root, bytes lent to a pool's piece, being inherited, and the end of its image. */
#include "replay/accounts.h"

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

/* Keeps the latest checkpoints whole across a keyframe. What a checkpoint shows depends on the
 * question, so the keyframe has its notes and the memory that they are about, and not its findings.
 */
#include "replay/keyframe.h"

static void drop_scan(struct image *image, struct kept_scan *scan)
{
    columns_free(&kept_scan_layout, scan);
    memmove(scan, scan + 1, (array_last(&image->scans) - scan) * sizeof *scan);
    image->scans.count--;
}

void scans_drop(struct image *image, size_t left)
{
    while (image->scans.count > left)
        drop_scan(image, image->scans.items);
}

/* One that a recording option took gives way to the next, and one that was asked for stays. */
static void begin_scan(struct image *image, const struct event *event, const struct note *note)
{
    struct process *process = image->process;
    struct kept_scan *last = image->scans.count ? array_last(&image->scans) : NULL;
    const struct checkpoint *earlier = last ? &process->checkpoints.items[last->checkpoint] : NULL;
    if (last && (!last->ended || (earlier->automatic && !earlier->judges_leaks)))
        drop_scan(image, last);
    scans_drop(image, KEPT_SCANS_MAX - 1);

    snapshot_add_checkpoint(image, event, note)->error = SCAN_DROPPED;
    struct kept_scan scan = {process->checkpoints.count - 1,
                             .memory = memory_store(memory_of_image(image)),
                             .frees = process->totals.frees, .peak_bytes = image->whole_peak.bytes};
    array_append(&scan.sentinels, process->sentinels.items, process->sentinels.count);
    array_push(&image->scans, scan);
}

/* The scan before a fork is replayed as usual, since it leaves its result in the blocks. */
void scan_note(struct image *image, const struct event *event, const struct note *note)
{
    bool begins = note->type == NOTE_CHECKPOINT_BEGIN;
    struct kept_scan *scan = image->scans.count ? array_last(&image->scans) : NULL;
    if (begins && note->numbers[1] != CAUSE_FORK) {
        begin_scan(image, event, note);
        return;
    }
    if (begins || image->snapshot) {
        snapshot_note(image, event, note);
        return;
    }
    struct checkpoint *checkpoint =
        image->process->checkpoints.count ? array_last(&image->process->checkpoints) : NULL;
    if (checkpoint && !checkpoint->end_stamp && note->type == NOTE_CHECKPOINT_END) {
        checkpoint->pause_ns = note->numbers[0];
        checkpoint->end_stamp = image->process->last_stamp;
    }
    if (!scan || scan->ended)
        return;
    scan->ended = note->type == NOTE_CHECKPOINT_END;
    entry_add_note(&scan->notes, note);
    if (scan->notes.count > image->replay->scan_bytes_max)
        drop_scan(image, scan);
}

static void replay_scan(struct image *image, const struct kept_scan *scan)
{
    struct checkpoint *checkpoint = &image->process->checkpoints.items[scan->checkpoint];
    uint64_t end_stamp = checkpoint->end_stamp;
    memory_restore(memory_of_image(image), &scan->memory, image->inherited_sources);
    checkpoint->error = 0;
    snapshot_begin(image, checkpoint);
    const uint8_t *cursor = scan->notes.items, *end = cursor ? cursor + scan->notes.count : NULL;
    for (struct note note; cursor != end && note_get(&cursor, end, &note);)
        if (note.type != NOTE_CHECKPOINT_BEGIN &&
            replay_allows(image->replay, LIMIT_NOTE_BYTES, note.size))
            snapshot_note(image, NULL, &note);
    checkpoint->end_stamp = end_stamp;
    image_unsort_blocks(image); /* A graph that is still open takes its blocks with it. */
    memory_clear(memory_of_image(image));
}

void scans_replay(struct image *image)
{
    struct process *process = image->process, now = *process;
    struct peak peak = image->whole_peak;
    /* An observer would take the image's present blocks for those of the checkpoint. */
    const struct observer *observer = image->replay->observer;
    image->replay->observer = NULL;
    ARRAY_EACH (scan, &image->scans) {
        memcpy(&process->sentinels, &scan->sentinels, sizeof process->sentinels);
        process->totals.frees = scan->frees;
        image->whole_peak.bytes = scan->peak_bytes;
        replay_scan(image, scan);
    }
    process->sentinels = now.sentinels;
    process->totals = now.totals;
    image->whole_peak = peak;
    image->replay->observer = observer;
    scans_drop(image, 0);
}

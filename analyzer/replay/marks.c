/* Takes the marks of a sampled image, and thins them out, so that days of them take little room. */
#include <math.h>

#include "replay/image.h"

enum {
    MARKS_MAX = 64,
    NEWEST_MARKS_KEPT = 8,
    KEYFRAME_PHASES = 8
};

/* A sample of S bytes, taken with chance P, stands for W = S / P. Its variance is W * (W - S). */
static double variance_of(struct amount sample, uint64_t sample_bytes)
{
    enum {
        MANY_BLOCKS = 32,
        STEPS = 8
    };
    double whole = (double)sample.bytes, mean = (double)sample_bytes, size = whole;
    if (sample.blocks >= MANY_BLOCKS)
        return whole * (whole - whole / (double)sample.blocks);
    /* A small count is too rounded to give P, so Newton's method solves S = W * P(S). */
    for (int step = 0; step < STEPS; step++) {
        double missed = exp(-(size + 1) / mean);
        size -= (whole * (1 - missed) - size) / (whole * missed / mean - 1);
    }
    return whole * (whole - size);
}

static void add_shares(const struct image *image, struct mark *mark)
{
    const struct process *process = image->process;
    struct map index = {0};
    BLOCKS_EACH (block, &image->blocks) {
        uint32_t stack = image->sources.items[block->source].whole_stack;
        uint32_t after =
            marks_at_most(&process->marks, image->eras.items[block->era].checkpoints_before);
        struct amount amount = image_amount(image, block);
        struct estimate sample = {amount, variance_of(amount, process->sample_bytes)};
        struct mark_share *share = array_keyed(&mark->shares, &index, map_pair(stack, after));
        *share = (struct mark_share){stack, after, share->live};
        estimate_add(&share->live, sample);
        estimate_add(&mark->live, sample);
    }
    map_free(&index);
}

/* What is lost with a mark: the gap that it leaves, as a share of its age. So the older the marks,
 * the further apart they are. One that was given a name outlasts all the periodic ones. */
static double worth_of(const struct mark *mark, uint64_t now)
{
    uint64_t before = mark[-1].stamp;
    return (mark->kind != MARK_PERIODIC) +
           (double)(mark[1].stamp - before) / ((double)(now - before) + 1);
}

/* It spares the start, the newest marks, and those that the command may yet ask for. */
static void drop_one(struct marks *marks, const struct question *question)
{
    struct mark_pair asked = marks_choose(marks, question->since, question->until);
    struct mark *newest = array_last(&marks->list), *dropped = NULL, *last_since = NULL;
    ARRAY_EACH (mark, &marks->list)
        last_since = question->since && mark_matches(mark, question->since) ? mark : last_since;
    for (struct mark *mark = marks->list.items + 1; mark <= newest - NEWEST_MARKS_KEPT; mark++)
        if (mark != asked.from && mark != asked.to && mark != last_since &&
            (!dropped || worth_of(mark, newest->stamp) < worth_of(dropped, newest->stamp)))
            dropped = mark;
    if (!dropped)
        return;
    array_free(&dropped->shares);
    memmove(dropped, dropped + 1, (newest - dropped) * sizeof *dropped);
    marks->list.count--;
}

static struct mark next_named(struct image *image, const char *name, enum mark_kind kind)
{
    return (struct mark){name, kind, image->process->marks.count + 1,
                         ++*map_slot(&image->checkpoint_counts, (uintptr_t)name),
                         .stamp = image->process->last_stamp};
}

static void take(struct image *image, struct mark mark)
{
    struct marks *marks = &image->process->marks;
    add_shares(image, &mark);
    array_push(&marks->list, mark);
    marks->count++;
    image_new_era(image);
    if (marks->list.count > MARKS_MAX)
        drop_one(marks, image->replay->question);
}

void marks_add(struct image *image, const char *name, enum mark_kind kind)
{
    if (image->process->sample_bytes)
        take(image, next_named(image, names_keep(&image->replay->run->names, name), kind));
}

/* Phases can be far too many for a pass over the blocks at each, so the command must ask. A
 * keyframe cannot know what will be asked, and has the edges of the first few. */
void marks_add_edge(struct image *image, const char *edge, const char *path)
{
    const struct question *question = image->replay->question;
    if (!image->process->sample_bytes)
        return;
    struct mark mark =
        next_named(image, names_format(&image->replay->run->names, "%s%s", edge, path), MARK_NAMED);
    bool is_for_keyframe = image->replay->scan_bytes_max && image->process->marks.count &&
                           mark.occurrence == 1 && image->phases_begun <= KEYFRAME_PHASES;
    if (is_for_keyframe || (question->since && mark_matches(&mark, question->since)) ||
        (question->until && mark_matches(&mark, question->until)))
        take(image, mark);
}

/* An older shim scanned as well, at a fork and at exit too. The end is a mark anyway. */
void mark_note(struct image *image, const struct event *event, const struct note *note)
{
    (void)event;
    const char *name = note_text(image, note);
    if (!note->numbers[0] && note->numbers[1] != CAUSE_FORK)
        marks_add(image, name, strcmp(name, PERIODIC_CHECKPOINT) ? MARK_NAMED : MARK_PERIODIC);
}

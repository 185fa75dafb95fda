/* massif's output, for ms_print and massif-visualizer. Each snapshot has the most that was live in
 * its stretch of the run, and the peak's has the tree of call sites. Any `#` starts a comment. */
#include <inttypes.h>

#include "export/export.h"
#include "output/words.h"

enum {
    SNAPSHOTS_MAX = 100,
    DEPTH_MAX = 200,          /* as massif's own */
    THRESHOLD_DIVISOR = 1000, /* smaller branches are summed up */
    /* The finest unit of time that the format has is the millisecond. */
    TIMED_RUN_NS = 100000000,
};

/* The rest of a stack, on its way down the tree. */
struct stack_branch {
    uint32_t stack, location; /* as in a stack_cursor */
    uint64_t bytes;
};

/* Those that shared their last function. */
struct fork {
    uint64_t key; /* of that function: its frame, and its place in the frame */
    struct stack_branch *branches;
    size_t count;
    uint64_t bytes;
};

typedef ARRAY(struct fork) fork_list;

static int by_bytes(const void *first, const void *second)
{
    const struct fork *a = first, *b = second;
    return COMPARE(b->bytes, a->bytes) ?: COMPARE(a->key, b->key);
}

/* Moves each branch past its next function, and puts those that had the same one side by side. */
static fork_list divide(const struct stacks *stacks, struct fork node)
{
    fork_list forks = {0};
    CLEANUP(map_free) struct map index = {0};
    AUTO_FREE struct stack_branch *moved = reallocate(NULL, node.count, sizeof *moved);
    AUTO_FREE uint32_t *fork_of = reallocate(NULL, node.count, sizeof *fork_of);
    size_t count = 0;
    for (size_t i = 0; i < node.count; i++) {
        struct stack_branch branch = node.branches[i];
        struct stack_cursor cursor = {stacks, branch.stack, branch.location};
        struct source_frame frame;
        if (!stack_next(&cursor, &frame))
            continue;
        uint64_t key = map_pair(stacks->nodes.items[branch.stack].frame, branch.location);
        struct fork *fork = array_keyed(&forks, &index, key);
        *fork = (struct fork){key, NULL, fork->count + 1, fork->bytes + branch.bytes};
        fork_of[count] = fork - forks.items;
        moved[count++] = (struct stack_branch){cursor.stack, cursor.location, branch.bytes};
    }
    struct stack_branch *end = node.branches;
    ARRAY_EACH (fork, &forks)
        fork->branches = end += fork->count;
    while (count--)
        *--forks.items[fork_of[count]].branches = moved[count];
    return forks;
}

static void put_frame(FILE *out, const struct stacks *stacks, uint64_t key)
{
    struct source_frame frame = frame_function(stacks, &stacks->frames.items[key >> 32], key);
    const struct source_location *at = &frame.location;
    AUTO_FREE char *text =
        at->file ? format_string("%s (%s:%u)", at->function ?: "???", basename(at->file), at->line)
                 : format_string("%s (in %s)", at->function ?: "???", frame.module->path ?: "???");
    fprintf(out, "0x%" PRIX64 ": ", frame.address);
    put_escaped_text(out, text, "#");
}

static void put_tree(FILE *out, const struct stacks *stacks, struct fork node, uint64_t threshold,
                     int depth)
{
    fork_list forks = depth < DEPTH_MAX ? divide(stacks, node) : (fork_list){0};
    array_sort(&forks, by_bytes);
    struct amount small = {0};
    for (; forks.count && array_last(&forks)->bytes < threshold; forks.count--)
        amount_add(&small, (struct amount){1, array_last(&forks)->bytes});

    fprintf(out, "%*sn%zu: %" PRIu64 " ", depth, "", forks.count + (small.blocks > 0), node.bytes);
    if (depth)
        put_frame(out, stacks, node.key);
    else
        fputs("(heap allocation functions) malloc/new/new[], --alloc-fns, etc.", out);
    fputc('\n', out);
    ARRAY_EACH (fork, &forks)
        put_tree(out, stacks, *fork, threshold, depth + 1);
    if (small.blocks)
        fprintf(out, "%*sn0: %" PRIu64 " in %" PRIu64 " %s below massif's threshold (%.2f%%)\n",
                depth + 1, "", small.bytes, small.blocks,
                small.blocks > 1 ? "places, all" : "place,", 100.0 / THRESHOLD_DIVISOR);
    array_free(&forks);
}

static void put_peak_tree(const struct export *export, const struct profile *profile)
{
    const struct stacks *stacks = &export->run->stacks;
    ARRAY(struct stack_branch) branches = {0};
    ARRAY_EACH (part, &profile->processes)
        ARRAY_EACH (entry, &(*part)->entries)
            if (entry->tally.at_peak.bytes)
                array_push(&branches, {stack_or_unknown(entry->origin.stack),
                                       .bytes = entry->tally.at_peak.bytes});
    put_tree(export->out, stacks,
             (struct fork){0, branches.items, branches.count, profile->peak.bytes},
             profile->peak.bytes / THRESHOLD_DIVISOR, 0);
    array_free(&branches);
}

static void put_snapshot(FILE *out, size_t *count, uint64_t time, uint64_t bytes, const char *tree)
{
    fprintf(out,
            "#-----------\nsnapshot=%zu\n#-----------\ntime=%" PRIu64 "\nmem_heap_B=%" PRIu64
            "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
            (*count)++, time, bytes, tree);
}

static void put_snapshots(const struct export *export, const struct profile *profile,
                          enum axis axis)
{
    const struct timeline *timeline = &profile->timelines[axis];
    uint64_t unit = axis == AXIS_TIME ? 1000000 : 1, peak_at = profile->peak_at[axis];
    size_t count = 0, stride = timeline->intervals.count / (SNAPSHOTS_MAX - 2) + 1;
    put_snapshot(export->out, &count, 0, 0, "empty");
    for (size_t first = 0; first < timeline->intervals.count; first += stride) {
        uint64_t start = first * timeline->length, most = 0;
        for (size_t i = first; i < MIN(first + stride, timeline->intervals.count); i++)
            raise_to(&most, timeline->intervals.items[i].peak_bytes);
        bool peak = peak_at - start < stride * timeline->length;
        put_snapshot(export->out, &count, (peak ? peak_at : start) / unit, most,
                     peak ? "peak" : "empty");
        if (peak)
            put_peak_tree(export, profile);
    }
    put_snapshot(export->out, &count, profile->last_at[axis] / unit, profile->last_live_bytes,
                 "empty");
}

static bool finish(struct export *export)
{
    CLEANUP(profile_free) struct profile *profile = export_finish_profile(export);
    const struct process *main =
        run_main_process(export->run, filter_text(&export->scope, FILTER_PROCESS));
    AUTO_FREE char *command = main ? describe_command(main) : NULL;
    enum axis axis = profile->last_at[AXIS_TIME] >= TIMED_RUN_NS ? AXIS_TIME : AXIS_TURNOVER;
    fprintf(export->out, "desc: exported by heapsake%s",
            run_complete(export->run) ? "" : " from an incomplete trace");
    AUTO_FREE char *labels = describe_path_labels(export->run);
    put_escaped_text(export->out, labels, "#");
    fputs("\ncmd: ", export->out);
    put_escaped_text(export->out, command ?: "?", "#");
    fprintf(export->out, "\ntime_unit: %s\n", axis == AXIS_TIME ? "ms" : "B");
    put_snapshots(export, profile, axis);
    return true;
}

const struct export_format massif_format = {"massif", .on_event = export_observe_profile,
                                            .finish = finish};

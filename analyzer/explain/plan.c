/* Decides, from the first replay, which moments and which checkpoints the second looks at. */
#include "explain/study.h"

enum {
    NAMED_CHECKPOINTS_MAX = 4,
    INTERVALS_MIN = 16, /* in which a trend can show */
    WORK_WEIGHT = 2,    /* of the allocations, where the time has 1 */
    LATER_WORK_DIVISOR = 20,
    IMPORTING_DIVISOR = 4,
    INTERPRETER_BYTES = 2 << 20 /* about what Python allocates before its first import */
};

/* One for each interval of the timeline, and one for the end. */
static struct level *make_levels(const struct process *process)
{
    const struct timeline *timeline = &process->timeline;
    size_t count = timeline->intervals.count;
    double length = (double)timeline->length, end = (double)(process->last_stamp - timeline->start);
    struct level *levels = allocate(count + 1, sizeof *levels);
    for (size_t i = 0; i < count; i++)
        levels[i] = (struct level){timeline->intervals.items[i].peak_bytes,
                                   MAX(0, MIN(length, end - (double)i * length))};
    levels[count].bytes = process->totals.live_bytes;

    ARRAY_EACH (checkpoint, &process->checkpoints) {
        double to = (double)(checkpoint->end_stamp - MIN(checkpoint->end_stamp, timeline->start));
        double from = MAX(0, to - (double)checkpoint->pause_ns / process->ns_per_stamp);
        for (size_t i = (size_t)MIN(from / length, count); i < count && (double)i * length < to;
             i++) {
            double overlap = MIN(to, (double)(i + 1) * length) - MAX(from, (double)i * length);
            levels[i].time = MAX(0, levels[i].time - overlap);
        }
    }
    return levels;
}

/* Touching a spike's pages can take most of a short run. It is a spike all the same if most of the
 * allocations are outside it, and some come after it. */
static struct spike find_spike_by_work(const struct process *process, const struct level *levels)
{
    const struct interval *intervals = process->timeline.intervals.items;
    size_t count = process->timeline.intervals.count;
    uint64_t all = process->totals.allocations;
    double time = 0;
    for (size_t i = 0; i < count; i++)
        time += levels[i].time;
    if (!all || time <= 0)
        return (struct spike){0};
    AUTO_FREE struct level *weighted = allocate(count + 1, sizeof *weighted);
    for (size_t i = 0; i < count; i++) {
        uint64_t work =
            (i + 1 < count ? intervals[i + 1].allocations : all) - intervals[i].allocations;
        weighted[i] = (struct level){levels[i].bytes, levels[i].time / time +
                                                          WORK_WEIGHT * (double)work / (double)all};
    }
    weighted[count] = levels[count];
    struct spike spike = spike_find(weighted, count + 1);
    bool goes_on =
        spike.end < count && all - intervals[spike.end].allocations > all / LATER_WORK_DIVISOR;
    return goes_on ? spike : (struct spike){0};
}

static void add_sample(struct study *study, uint64_t stamp, enum sample_purpose purpose)
{
    array_push(&study->samples, {stamp, .purpose = purpose});
}

static uint64_t stamp_of(const struct study *study, uint64_t level)
{
    return study->start_stamp + level * study->interval_stamps;
}

/* The first interval after Python's first imports. Those end once the heap has risen more outside
 * imports than in them, or has long been without any. */
static size_t end_of_imports(const struct timeline *timeline)
{
    const struct interval *intervals = timeline->intervals.items;
    size_t end = 0, importing = 0;
    uint64_t highest = 0, rises[2] = {0, INTERPRETER_BYTES};
    for (size_t i = 0; i < timeline->intervals.count && rises[false] <= rises[true]; i++) {
        rises[intervals[i].imports] +=
            intervals[i].peak_bytes - MIN(intervals[i].peak_bytes, highest);
        raise_to(&highest, intervals[i].peak_bytes);
        importing += intervals[i].imports;
        end = intervals[i].imports && importing * IMPORTING_DIVISOR > i ? i + 1 : end;
    }
    return end;
}

/* The first interval after a Python script, unless other threads then went on with its work. */
static size_t end_of_script(const struct process *process)
{
    const struct timeline *timeline = &process->timeline;
    uint64_t all = process->totals.allocations;
    size_t count = timeline->intervals.count;
    uint64_t end = (process->script_end_stamp - timeline->start) / timeline->length + 1;
    return process->script_end_stamp > timeline->start && end < count &&
                   all - timeline->intervals.items[end].allocations < all / LATER_WORK_DIVISOR
               ? end
               : count;
}

/* Takes out the time in which Python starts and ends, which can be most of a short run. Returns the
 * first level that is left. */
static size_t keep_own_work(struct study *study, const struct process *process,
                            struct level *levels)
{
    size_t count = process->timeline.intervals.count, end = end_of_script(process);
    size_t first = MAX(study->first_interval, end_of_imports(&process->timeline));
    first = first + INTERVALS_MIN <= end ? first : study->first_interval;
    if (first > study->first_interval)
        study->imports_work = process->timeline.intervals.items[first].allocations;
    for (size_t i = 0; i < first; i++)
        levels[i] = (struct level){.bytes = levels[first].bytes};
    for (size_t i = end; end < count && i <= count; i++)
        levels[i] = (struct level){.bytes = levels[end - 1].bytes};
    return first;
}

static void plan_times(struct study *study, const struct process *process)
{
    size_t count = process->timeline.intervals.count;
    AUTO_FREE struct level *levels = make_levels(process);
    size_t first = keep_own_work(study, process, levels);
    struct spike spike = spike_find(levels, count + 1);
    spike = spike.peak_bytes ? spike : find_spike_by_work(process, levels);
    spike = spike.start < first ? (struct spike){0} : spike;
    spike.time = spike_time_high(&spike, levels);
    double time = 0, passed = 0;
    for (size_t i = 0; i < count; i++)
        time += levels[i].time *= i < spike.start || i >= spike.end;
    for (size_t i = 0, taken = 0; i < count && time > 0; passed += levels[i++].time)
        for (; taken < EVEN_SAMPLES &&
               ((double)taken + 0.5) * time / EVEN_SAMPLES < passed + levels[i].time;
             taken++)
            add_sample(study, stamp_of(study, i), SAMPLE_EVEN);
    study->sample_gap_ns = (uint64_t)MIN(time / EVEN_SAMPLES * process->ns_per_stamp, 0x1p56);

    if (!spike.peak_bytes)
        return;
    spike.start = stamp_of(study, spike.start);
    spike.top = stamp_of(study, spike.top);
    spike.end = stamp_of(study, spike.end);
    study->spike = spike;
    add_sample(study, spike.start, SAMPLE_BEFORE_SPIKE);
}

static void choose(struct studies *studies, struct study *study,
                   const struct checkpoint *checkpoint)
{
    if (checkpoint && !(*map_slot(&studies->graphed, checkpoint->stamp))++ &&
        study->samples.count && checkpoint->stamp >= stamp_of(study, study->first_interval))
        add_sample(study, checkpoint->stamp, SAMPLE_CHECKPOINT);
}

/* The last before a stamp that is outside the spike, has so many bytes, and precedes the end of the
 * program's work. */
static const struct checkpoint *last_before(const struct study *study,
                                            const struct process *process, uint64_t stamp,
                                            uint64_t bytes)
{
    const struct checkpoint *last = NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        if (!checkpoint->error && checkpoint->stamp < stamp && checkpoint->live.bytes >= bytes &&
            !study_in_spike(study, checkpoint->stamp) && !checkpoint_is_final(checkpoint))
            last = checkpoint;
    return last;
}

/* A graph costs ten times the checkpoint's pause, so only those that can add something get one. */
static void plan_checkpoints(struct studies *studies, struct study *study,
                             const struct process *process)
{
    choose(studies, study, process_last_checkpoint(process));
    const struct checkpoint *usual = NULL, *in_spike = NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        const struct checkpoint **fullest =
            study_in_spike(study, checkpoint->stamp) ? &in_spike : &usual;
        if (!checkpoint->error && !checkpoint->at_exit &&
            (!*fullest || checkpoint->live.bytes >= (*fullest)->live.bytes))
            *fullest = checkpoint;
    }
    choose(studies, study, in_spike);
    choose(studies, study, usual);
    uint64_t enough = usual ? usual->live.bytes / 4 : 0;
    const struct checkpoint *late = last_before(study, process, UINT64_MAX, enough)
                                        ?: last_before(study, process, UINT64_MAX, 0);
    choose(studies, study, late);
    if (late) /* Two checkpoints some way apart show whether a container itself rose. */
        choose(studies, study,
               last_before(study, process, late->stamp - (late->stamp - study->start_stamp) / 5 * 2,
                           0));
    for (size_t i = process->checkpoints.count, left = NAMED_CHECKPOINTS_MAX; i-- && left;) {
        const struct checkpoint *checkpoint = &process->checkpoints.items[i];
        if (!checkpoint->automatic && !checkpoint->error && checkpoint->live.bytes >= enough) {
            choose(studies, study, checkpoint);
            left--;
        }
    }
}

static int by_stamp(const void *first, const void *second)
{
    const struct sample *a = first, *b = second;
    return COMPARE(a->stamp, b->stamp) ?: COMPARE(a->purpose, b->purpose);
}

void plan_study(struct studies *studies, const struct run *run, const struct process *process)
{
    struct study *study = array_keyed(&studies->list, &studies->index, study_key(process));
    if (study->interval_stamps) /* Only a forged trace has two images with one start. */
        return;
    *study = (struct study){process->timeline.start, .interval_stamps = process->timeline.length};
    array_extend(&study->needs, process->timeline.intervals.count);
    for (size_t i = 0; i < study->needs.count && run_dropped(run, stamp_of(study, i)); i++) {
        study->needs.items[i] =
            room_needed_for((struct amount){0, process->timeline.intervals.items[i].peak_bytes});
        study->first_interval = i + 1;
    }
    if (process->totals.peak_bytes - process->totals.inherited_bytes >= NOTABLE_BYTES &&
        (!study->first_interval || study->first_interval + INTERVALS_MIN <= study->needs.count))
        plan_times(study, process);
    if (study->samples.count && process_was_cut_short(process))
        add_sample(study, process->last_stamp + 1, SAMPLE_AT_END);
    plan_checkpoints(studies, study, process);
    array_sort(&study->samples, by_stamp);
}

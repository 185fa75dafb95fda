#include "model/figures.h"

#include "base/text.h"

#include <math.h>

static uint64_t run_wall(const struct process *process, const void *totals)
{
    (void)totals;
    return process_time(process, process->last_stamp) / 1000;
}

static uint64_t run_cpu(const struct process *process, const void *totals)
{
    (void)totals;
    return process->totals.cpu_ns / 1000;
}

static uint64_t phase_wall(const struct process *process, const void *phase)
{
    (void)process;
    return phase_wall_ns(phase) / 1000;
}

static uint64_t phase_cpu(const struct process *process, const void *phase)
{
    (void)process;
    return phase_cpu_ns(phase) / 1000;
}

static uint64_t added_peak(const struct process *process, const void *phase)
{
    (void)process;
    return phase_added_peak(phase);
}

/* It rounds up, so that it is 0 only if nothing was allocated. */
static uint64_t per_iteration(const struct phase *phase, uint64_t in_loop, uint64_t in_phase)
{
    __uint128_t total = (__uint128_t)(phase->loop.number ? in_loop : in_phase) * FRACTION_UNITS;
    uint64_t iterations = MAX(phase->loop.iterations, 1);
    return MIN((total + iterations - 1) / iterations, INT64_MAX);
}

static uint64_t allocations_per_iteration(const struct process *process, const void *subject)
{
    (void)process;
    const struct phase *phase = subject;
    return per_iteration(phase, phase->loop.allocated.blocks, phase->allocations);
}

static uint64_t bytes_per_iteration(const struct process *process, const void *subject)
{
    (void)process;
    const struct phase *phase = subject;
    return per_iteration(phase, phase->loop.allocated.bytes, phase->allocated_bytes);
}

static bool is_benchmark(const struct process *process, const void *subject)
{
    (void)process;
    const struct phase *phase = subject;
    return phase->loop.iterations && !phase->loop.is_running;
}

static bool knows_leaks(const struct process *process, const void *phase)
{
    (void)process;
    return ((const struct phase *)phase)->knows_leaks;
}

static bool follows_joins(const struct process *process, const void *totals)
{
    (void)totals;
    return process_follows_joins(process);
}

static bool was_read_at_end(const struct process *process, const void *totals)
{
    (void)totals;
    return process->last_reading != READ_BY_NO_ONE;
}

/* The RSS reads as 0 where there is no /proc. */
static bool has_end_rss(const struct process *process, const void *totals)
{
    return was_read_at_end(process, totals) && process->totals.end_rss_bytes;
}

static bool was_read_by_shim(const struct process *process, const void *totals)
{
    (void)totals;
    return process->last_reading == READ_BY_SHIM;
}

static bool phase_was_read_at_end(const struct process *process, const void *subject)
{
    const struct phase *phase = subject;
    return !phase->unfinished || was_read_at_end(process, NULL);
}

/* One that a child inherited began with no reading. */
static bool phase_has_start_rss(const struct process *process, const void *phase)
{
    (void)process;
    return ((const struct phase *)phase)->start.rss_bytes;
}

static bool phase_has_end_rss(const struct process *process, const void *phase)
{
    return phase_was_read_at_end(process, phase) && ((const struct phase *)phase)->end.rss_bytes;
}

static bool has_rss(const struct process *process, const void *checkpoint)
{
    (void)process;
    return ((const struct checkpoint *)checkpoint)->resident.total_bytes;
}

static bool has_rss_parts(const struct process *process, const void *checkpoint)
{
    return has_rss(process, checkpoint) &&
           !((const struct checkpoint *)checkpoint)->resident.unlisted_bytes;
}

#define FIGURE(name, type, field, ...) \
    { \
        name, .offset = offsetof(struct type, field), __VA_ARGS__ \
    }

#define READING(is_known) .is_recorded = (is_known), .is_reading = true

const struct figure run_figures[] = {
    FIGURE("allocations", totals, allocations, COUNTS_ALLOCATED),
    FIGURE("allocated_bytes", totals, allocated_bytes, COUNTS_ALLOCATED),
    FIGURE("frees", totals, frees),
    FIGURE("peak_bytes", totals, peak_bytes, COUNTS_LIVE_AT_PEAK),
    FIGURE("unfreed_blocks", totals, live_blocks, COUNTS_UNFREED),
    FIGURE("unfreed_bytes", totals, live_bytes, COUNTS_UNFREED),
    FIGURE("inherited_bytes", totals, inherited_bytes),
    FIGURE("unknown_frees", totals, unknown_frees),
    FIGURE("missed_frees", totals, missed_frees),
    FIGURE("mapped_bytes", totals, mapped_bytes, .merging = MERGE_LAST),
    FIGURE("peak_mapped_bytes", totals, peak_mapped_bytes),
    FIGURE("peak_allocator_mapped_bytes", totals, peak_allocator_mapped_bytes),
    FIGURE("file_mapped_bytes", totals, file_mapped_bytes, .merging = MERGE_LAST,
           .is_recorded = follows_joins),
    FIGURE("peak_file_mapped_bytes", totals, peak_file_mapped_bytes, .is_recorded = follows_joins),
    FIGURE("unjoined_threads", totals, unjoined_threads, .merging = MERGE_LAST,
           .is_recorded = follows_joins),
    FIGURE("unjoined_stack_bytes", totals, unjoined_stack_bytes, .merging = MERGE_LAST,
           .is_recorded = follows_joins),
    FIGURE("peak_rss_bytes", totals, peak_rss_bytes, READING(has_end_rss)),
    FIGURE("end_rss_bytes", totals, end_rss_bytes, .merging = MERGE_LAST, READING(has_end_rss)),
    FIGURE("tracer_bytes", totals, tracer_bytes, READING(was_read_by_shim)),
    FIGURE("stack_table_bytes", totals, stack_table_bytes, READING(was_read_by_shim)),
    {"wall_us", .compute = run_wall, READING(was_read_at_end)},
    {"cpu_us", .compute = run_cpu, READING(was_read_at_end)},
    {0},
};

const struct figure owner_figures[] = {
    FIGURE("allocations", owner, allocations, COUNTS_ALLOCATED),
    FIGURE("allocated_bytes", owner, allocated_bytes, COUNTS_ALLOCATED),
    FIGURE("peak_bytes", owner, peak_bytes, COUNTS_LIVE_AT_PEAK),
    FIGURE("unfreed_bytes", owner, live_bytes, COUNTS_UNFREED),
    FIGURE("mapped_bytes", owner, mapped_bytes, .merging = MERGE_LAST),
    FIGURE("peak_mapped_bytes", owner, peak_mapped_bytes),
    {0},
};

const struct figure phase_figures[] = {
    FIGURE("start_bytes", phase, start_bytes, COUNTS_LIVE_AT_START, MERGE_FIRST),
    FIGURE("peak_bytes", phase, peak_bytes, COUNTS_LIVE_AT_PEAK, MERGE_MOST),
    {"added_peak_bytes", .compute = added_peak, .counted = COUNTS_ADDED_AT_PEAK, MERGE_MOST},
    FIGURE("end_bytes", phase, end_bytes, COUNTS_LIVE_AT_END, MERGE_LAST),
    FIGURE("allocations", phase, allocations, COUNTS_ALLOCATED),
    FIGURE("allocated_bytes", phase, allocated_bytes, COUNTS_ALLOCATED),
    FIGURE("frees", phase, frees),
    FIGURE("retained_bytes", phase, retained_bytes, COUNTS_RETAINED, MERGE_MOST),
    FIGURE("unfreed_bytes", phase, unfreed_bytes, COUNTS_UNFREED),
    FIGURE("leaked_bytes", phase, leaked_bytes, COUNTS_LEAKED, .is_recorded = knows_leaks),
    {"allocations_per_iteration", .counted = COUNTS_EACH_ITERATION, MERGE_MOST, .can_fall = true,
     allocations_per_iteration, is_benchmark},
    {"allocated_bytes_per_iteration", .counted = COUNTS_EACH_ITERATION, MERGE_MOST,
     .can_fall = true, bytes_per_iteration, is_benchmark},
    FIGURE("start_mapped_bytes", phase, start_mapped_bytes, .merging = MERGE_FIRST),
    FIGURE("peak_mapped_bytes", phase, peak_mapped_bytes, .merging = MERGE_MOST),
    FIGURE("end_mapped_bytes", phase, end_mapped_bytes, .merging = MERGE_LAST),
    FIGURE("retained_mapped_bytes", phase, retained_mapped_bytes, .merging = MERGE_MOST,
           .can_fall = true),
    {"wall_us", .compute = phase_wall, READING(phase_was_read_at_end)},
    {"cpu_us", .compute = phase_cpu, READING(phase_was_read_at_end)},
    FIGURE("start_rss_bytes", phase, start.rss_bytes, .merging = MERGE_FIRST,
           READING(phase_has_start_rss)),
    FIGURE("peak_rss_bytes", phase, peak_rss_bytes, .merging = MERGE_MOST,
           READING(phase_has_end_rss)),
    FIGURE("end_rss_bytes", phase, end.rss_bytes, .merging = MERGE_LAST,
           READING(phase_has_end_rss)),
    {0},
};

const struct figure phase_owner_figures[] = {
    FIGURE("allocations", phase_owner, allocations, COUNTS_ALLOCATED),
    FIGURE("allocated_bytes", phase_owner, allocated_bytes, COUNTS_ALLOCATED),
    FIGURE("peak_bytes", phase_owner, peak_bytes, COUNTS_LIVE_AT_PEAK, MERGE_MOST),
    FIGURE("end_bytes", phase_owner, end_bytes, COUNTS_LIVE_AT_END, MERGE_LAST),
    {0},
};

const struct figure checkpoint_figures[] = {
    FIGURE("live_blocks", checkpoint, live.blocks, COUNTS_LIVE_AT_END),
    FIGURE("live_bytes", checkpoint, live.bytes, COUNTS_LIVE_AT_END),
    FIGURE("unreachable_blocks", checkpoint, unreachable.blocks),
    FIGURE("unreachable_bytes", checkpoint, unreachable.bytes),
    FIGURE("rss_bytes", checkpoint, resident.total_bytes, .is_recorded = has_rss),
    FIGURE("pinned_bytes", checkpoint, resident.parts[PART_PINNED], .is_recorded = has_rss_parts),
    FIGURE("kept_bytes", checkpoint, resident.parts[PART_KEPT], .is_recorded = has_rss_parts),
    {0},
};

const struct figure root_figures[] = {
    FIGURE("reachable_blocks", root_share, reachable.blocks),
    FIGURE("reachable_bytes", root_share, reachable.bytes),
    FIGURE("exclusive_blocks", root_share, exclusive.blocks),
    FIGURE("exclusive_bytes", root_share, exclusive.bytes),
    {0},
};

uint64_t figure_value(const struct figure *figure, const struct process *process,
                      const void *subject)
{
    return figure->compute ? figure->compute(process, subject)
                           : *(const uint64_t *)((const char *)subject + figure->offset);
}

long double figure_number(const struct figure *figure, long double value)
{
    return figure && figure->counted == COUNTS_EACH_ITERATION ? value / FRACTION_UNITS : value;
}

void json_add_figure(json_object *object, const struct figure *figure, uint64_t value,
                     bool is_known)
{
    if (is_known || figure->is_reading)
        json_put(object, figure->name, json_new_decimal(figure_number(figure, value)));
    else if (figure->counted != COUNTS_EACH_ITERATION)
        json_put(object, figure->name, NULL);
    if (!is_known && figure->is_reading)
        json_put_text(json_child_array(object, UNKNOWN_KEY), NULL, figure->name);
}

void json_add_figures(json_object *object, const struct figure *table,
                      const struct process *process, const void *subject)
{
    FIGURES_EACH (figure, table)
        json_add_figure(object, figure, figure_value(figure, process, subject),
                        figure_is_known(figure, process, subject));
}

bool figure_is_merged(const struct figure *figure)
{
    static const char *const names[] = {
        "peak_bytes",  "added_peak_bytes", "retained_bytes", "peak_mapped_bytes", "peak_rss_bytes",
        "allocations", "allocated_bytes",  "frees",          "unfreed_bytes",     "wall_us"};
    return is_among(figure->name, names, COUNT_OF(names));
}

const struct figure *figure_named(const struct figure *table, const char *name)
{
    FIGURES_EACH (figure, table)
        if (strcmp(figure->name, name) == 0)
            return figure;
    return NULL;
}

bool is_bytes_figure(const char *name)
{
    return strstr(name, "bytes");
}

bool is_heap_figure(const char *name)
{
    return !strstr(name, "_us") && !strstr(name, "rss") && !strstr(name, "mapped") &&
           !strstr(name, "tracer") && !strstr(name, "unjoined");
}

static struct words human_whole(const char *name, uint64_t value)
{
    const char *suffix = strrchr(name, '_');
    if (suffix && strcmp(suffix, "_us") == 0 && value < UINT64_MAX / 1000)
        return human_time(value * 1000);
    return is_bytes_figure(name) ? human_bytes(value) : human_count(value);
}

struct words human_figure(const char *name, long double number)
{
    enum {
        FRACTIONS_BELOW = 1000 /* above that, three digits leave no room for one */
    };
    struct words words;
    long double size = fabsl(number);
    if (!(size < 0x1p64L)) {
        snprintf(words.text, sizeof words.text, "%.10Lg", number);
    } else if (size == floorl(size) || size >= FRACTIONS_BELOW) {
        snprintf(words.text, sizeof words.text, "%s%.60s", number < 0 ? "-" : "",
                 human_whole(name, (uint64_t)roundl(size)).text);
    } else {
        struct words one = human_whole(name, 1); /* for its unit */
        snprintf(words.text, sizeof words.text, "%.4Lg%.10s", number, one.text + 1);
    }
    return words;
}

/* Two traces are matched by names alone, as addresses and lines do not survive a rebuild. */
#include "bench/line.h"
#include "compare/comparison.h"
#include "format/hash.h"

/* Fills in one side of the changes. `index` finds the change that the other side has made. */
struct collector {
    struct comparison *comparison;
    struct map index;
    enum side side;
    const char *section, *name;
};

static void add_value(struct collector *collector, const char *metric, long double value)
{
    const char *key[] = {collector->section, collector->name, metric};
    struct change *change = array_keyed(&collector->comparison->changes, &collector->index,
                                        hash_bytes(0, key, sizeof key));
    change->section = collector->section;
    change->name = collector->name;
    change->metric = metric;
    change->sides[collector->side] =
        (struct metric_value){VALUE_NUMBER, .median = value, value, value};
}

static void add_totals(struct collector *collector, const struct process *process)
{
    FIGURES_EACH (figure, run_figures)
        if (figure_is_known(figure, process, &process->totals))
            add_value(collector, figure->name, figure_value(figure, process, &process->totals));
}

static void add_phases(struct collector *collector, const struct process *process)
{
    CLEANUP(merged_phases_free) merged_phases phases = merge_phases(process);
    collector->section = "phases";
    ARRAY_EACH (phase, &phases) {
        collector->name = names_keep(&collector->comparison->texts, phase->path);
        add_value(collector, "occurrences", phase->occurrences);
        for (size_t i = 0; i < phase->figures.count; i++)
            if (phase->figures.items[i].is_known)
                add_value(collector, phase_figures[i].name,
                          figure_number(&phase_figures[i], phase->figures.items[i].value));
    }
}

static void add_owners(struct collector *collector, const struct process *process)
{
    collector->section = "owners";
    ARRAY_EACH (owner, &process->owners) {
        collector->name = names_keep(&collector->comparison->texts, owner->name);
        FIGURES_EACH (figure, owner_figures)
            add_value(collector, figure->name, figure_value(figure, process, owner));
    }
}

size_t library_name_length(const char *module)
{
    for (const char *suffix = module; (suffix = strstr(suffix, ".so")); suffix++)
        if (!suffix[strlen(".so")] || suffix[strlen(".so")] == '.')
            return suffix - module;
    return 0;
}

/* Hashes the stack's function names, which demangle() has stripped of suffixes such as ".isra.0".
 * A frame with no name counts as its library. The program's name is left out: it may change. */
static uint64_t site_key(const struct run *run, uint32_t stack)
{
    uint64_t key = 0;
    struct source_frame frame;
    for (struct stack_cursor cursor = {&run->stacks, .stack = stack};
         stack_next(&cursor, &frame);) {
        const char *function = frame.location.function, *module = frame.module->name ?: "";
        key = function ? hash_text(key, function)
                       : hash_bytes(key, module, library_name_length(module));
    }
    return key;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b);
}

static int by_difference(const void *first, const void *second)
{
    const struct tally *a = ((const struct site_change *)first)->sides;
    const struct tally *b = ((const struct site_change *)second)->sides;
#define BY(field) COMPARE(distance(b[0].field, b[1].field), distance(a[0].field, a[1].field))
    return BY(at_peak.bytes) ?: BY(live.bytes) ?: BY(allocated.bytes) ?: BY(allocated.blocks);
#undef BY
}

void site_changes_rank(site_change_list *sites)
{
    array_sort(sites, by_difference);
    while (sites->count && !by_difference(array_last(sites), &(struct site_change){0}))
        sites->count--;
}

void comparison_match_sites(struct comparison *comparison,
                            const struct compared_trace traces[SIDES])
{
    struct map index = {0};
    for (enum side side = 0; side < SIDES; side++) {
        ARRAY_EACH (site, &traces[side].process->sites) {
            struct site_change *change =
                array_keyed(&comparison->sites, &index, site_key(traces[side].run, site->stack));
            struct tally *sum = &change->sides[side];
            if (site->tally.allocated.bytes >= sum->allocated.bytes) {
                change->run = traces[side].run;
                change->stack = site->stack;
            }
            tally_add(sum, &site->tally);
        }
    }
    map_free(&index);
}

void compare_traces(struct comparison *comparison, const struct compared_trace traces[SIDES])
{
    static void (*const sections[])(struct collector *,
                                    const struct process *) = {add_totals, add_phases, add_owners};
    struct collector collector = {.comparison = comparison};
    for (enum side side = 0; side < SIDES; side++)
        comparison->processes[side] = traces[side].process;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        for (collector.side = 0; collector.side < SIDES; collector.side++)
            sections[i](&collector, traces[collector.side].process);
    map_free(&collector.index);
    comparison_match_sites(comparison, traces);
    site_changes_rank(&comparison->sites);
}

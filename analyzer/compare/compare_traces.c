/* Two traces are matched by names alone, as addresses and lines do not survive a rebuild. */
#include "bench/line.h"
#include "compare/comparison.h"
#include "compare/summary.h"
#include "format/hash.h"

static json_object *process_summary(const struct process *process)
{
    json_object *summary = json_new_object();
    json_add_figures(summary, run_figures, process, &process->totals);
    json_object *phases = json_put(summary, "phases", merged_phases(process));
    JSON_MEMBERS (phase, phases) {
        json_object_object_del(lh_entry_v(phase), "phase");
        json_object_object_del(lh_entry_v(phase), "sampled_peak");
    }
    json_object *owners = json_put_object(summary, "owners");
    ARRAY_EACH (owner, &process->owners)
        json_add_figures(json_put_object(owners, owner->name), owner_figures, process, owner);
    return summary;
}

/* Without what a compiler adds to the name of a copy, as in "parse.isra.0". */
static size_t plain_length(const char *function)
{
    const char *clone = strstr(function, " [clone .");
    return clone                      ? (size_t)(clone - function)
           : strpbrk(function, "(:<") ? strlen(function)
                                      : strcspn(function, ".");
}

/* Without its version. It is 0 for a program. */
static size_t library_length(const char *module)
{
    for (const char *suffix = module; (suffix = strstr(suffix, ".so")); suffix++)
        if (!suffix[strlen(".so")] || suffix[strlen(".so")] == '.')
            return suffix - module;
    return 0;
}

/* Code with no name goes by its library. The program itself may have been renamed. */
static uint64_t site_key(const struct run *run, uint32_t stack)
{
    uint64_t key = 0;
    struct source_frame frame;
    for (struct stack_cursor cursor = {&run->stacks, .stack = stack};
         stack_next(&cursor, &frame);) {
        const char *function = frame.location.function, *module = frame.module->name ?: "";
        key = function ? hash_bytes(key, function, plain_length(function))
                       : hash_bytes(key, module, library_length(module));
    }
    return key;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b);
}

static int by_difference(const void *first, const void *second)
{
    const struct site *a = ((const struct site_change *)first)->sides;
    const struct site *b = ((const struct site_change *)second)->sides;
#define BY(field) COMPARE(distance(b[0].field, b[1].field), distance(a[0].field, a[1].field))
    return BY(bytes_at_peak) ?: BY(live_bytes) ?: BY(allocated_bytes) ?: BY(allocations);
#undef BY
}

static void compare_sites(struct comparison *comparison, const struct run runs[SIDES],
                          const struct process *const processes[SIDES])
{
    struct map index = {0};
    for (enum side side = 0; side < SIDES; side++) {
        ARRAY_EACH (site, &processes[side]->sites) {
            struct site_change *change =
                array_keyed(&comparison->sites, &index, site_key(&runs[side], site->stack));
            struct site *sum = &change->sides[side];
            if (site->allocated_bytes >= sum->allocated_bytes) {
                change->run = &runs[side];
                change->stack = site->stack;
            }
            sum->allocations += site->allocations;
            sum->allocated_bytes += site->allocated_bytes;
            sum->bytes_at_peak += site->bytes_at_peak;
            sum->live_bytes += site->live_bytes;
        }
    }
    map_free(&index);
    array_sort(&comparison->sites, by_difference);
    while (comparison->sites.count &&
           !by_difference(array_last(&comparison->sites), &(struct site_change){0}))
        comparison->sites.count--;
}

void compare_traces(struct comparison *comparison, const struct run runs[SIDES],
                    const struct process *const processes[SIDES])
{
    struct comparison_group group = {0};
    CLEANUP(json_release) json_object *outline = json_new_object();
    for (enum side side = 0; side < SIDES; side++) {
        group.summaries[side] = process_summary(processes[side]);
        outline_add(outline, group.summaries[side]);
    }
    comparison_add_group(comparison, group, outline);
    compare_sites(comparison, runs, processes);
}

/* The figures by name, one table for each thing that has them. The JSON, a policy and a benchmark's
 * results all go by these, so a new row is a new figure in each. */
#pragma once

#include "base/json.h"
#include "base/units.h"
#include "model/process.h"

/* How a figure of a phase is made from those of its occurrences. */
enum merging {
    MERGE_SUM,
    MERGE_MOST,
    MERGE_FIRST,
    MERGE_LAST
};

/* The blocks that a figure counts, if it counts any. */
enum counted {
    COUNTS_OTHER,
    COUNTS_ALLOCATED,
    COUNTS_LIVE_AT_START,
    COUNTS_LIVE_AT_PEAK,
    COUNTS_ADDED_AT_PEAK,
    COUNTS_LIVE_AT_END,
    COUNTS_RETAINED,
    COUNTS_UNFREED,
    COUNTS_LEAKED,
    COUNTS_EACH_ITERATION, /* only a benchmark has it, and its value is in FRACTION_UNITS */
};

#define FRACTION_UNITS UINT64_C(1000000)

#define UNKNOWN_KEY "unknown_figures"

struct figure {
    const char *name; /* null ends a table */
    size_t offset;    /* of a uint64_t in the subject, unless there is a function */
    enum counted counted;
    enum merging merging;
    bool can_fall; /* before its subject ends, for a reason that the last two fields do not show */
    uint64_t (*compute)(const struct process *process, const void *subject);
    /* Null if every trace has it. */
    bool (*is_recorded)(const struct process *process, const void *subject);
    /* A reading of a clock or of the RSS. If it is unknown, its value is an earlier reading, or 0.
     * The JSON still gives that number, as it always has, and lists the name under UNKNOWN_KEY. */
    bool is_reading;
};

/* Their subjects are a struct totals, owner, phase, phase_owner, checkpoint and root_share. */
extern const struct figure run_figures[], owner_figures[], phase_figures[], phase_owner_figures[],
    checkpoint_figures[], root_figures[];

#define FIGURES_EACH(item, table) \
    for (const struct figure *item = (table); (item)->name; (item)++) /* NOLINT: a declaration */

uint64_t figure_value(const struct figure *figure, const struct process *process,
                      const void *subject);

/* False if the trace lacks it, as after a kill, or with an older shim. */
static inline bool figure_is_known(const struct figure *figure, const struct process *process,
                                   const void *subject)
{
    return !figure->is_recorded || figure->is_recorded(process, subject);
}

/* Whether a phase that stands for several occurrences has this figure: as their maximum if it
 * merges that way, and else as their sum. */
bool figure_is_merged(const struct figure *figure);

/* What a value of the figure, or a limit on it, stands for. The figure may be null. */
long double figure_number(const struct figure *figure, long double value);

/* Adds that number under the figure's name. One that is unknown and no reading is null or, if only
 * a benchmark has the figure, left out. */
void json_add_figure(json_object *object, const struct figure *figure, uint64_t value,
                     bool is_known);
void json_add_figures(json_object *object, const struct figure *table,
                      const struct process *process, const void *subject);

/* Null if the table has none of this name. */
const struct figure *figure_named(const struct figure *table, const char *name);

/* A figure's unit is in its name: "bytes" anywhere, "_us" at the end, or else it is a count. */
bool is_bytes_figure(const char *name);

/* Whether it is counted from blocks, and so is an estimate where those were sampled. */
bool is_heap_figure(const char *name);
struct words human_figure(const char *name, long double number);

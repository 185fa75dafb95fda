#include <math.h>

#include "output/comparison.h"
#include "output/heap_text.h"

typedef ARRAY(const struct change *) change_list;

/* Time and RSS vary from run to run, where the heap's figures are exact. */
static bool is_noisy(const struct change *change)
{
    const char *suffix = strrchr(change->metric, '_');
    bool is_time =
        suffix && (!strcmp(suffix, "_us") || !strcmp(suffix, "_ms") || !strcmp(suffix, "_ns"));
    return is_time || strstr(change->metric, "rss") || strstr(change->metric, "sampled") ||
           strstr(change->metric, "tracer");
}

/* Noisy medians that differ are no change while the ranges of the two sides overlap. */
static bool has_changed(const struct change *change)
{
    if (!change_is_numeric(change))
        return !json_object_equal(change->sides[BASELINE], change->sides[CANDIDATE]);
    if (change->broken || !is_noisy(change))
        return change->broken || change_percent(change) != 0;
    return change_value(change, BASELINE, "max") < change_value(change, CANDIDATE, "min") ||
           change_value(change, CANDIDATE, "max") < change_value(change, BASELINE, "min");
}

static int weight(const struct change *change)
{
    return (is_noisy(change) && !change->broken ? 0 : 4) + (change->section ? 0 : 2) +
           (change->broken != NULL);
}

static int by_importance(const void *first, const void *second)
{
    const struct change *a = *(const struct change *const *)first,
                        *b = *(const struct change *const *)second;
    double a_size = change_is_numeric(a) ? fabs(change_percent(a)) : INFINITY;
    double b_size = change_is_numeric(b) ? fabs(change_percent(b)) : INFINITY;
    return COMPARE(weight(b), weight(a)) ?: COMPARE(b_size, a_size) ?: COMPARE(a, b);
}

static int by_position(const void *first, const void *second)
{
    return COMPARE(*(const struct change *const *)first, *(const struct change *const *)second);
}

static void add_side(struct table *table, const struct change *change, enum side side)
{
    json_object *value = change->sides[side];
    long double median = change_value(change, side, "median");
    if (!value)
        table_cell(table, "-");
    else if (json_object_is_type(value, json_type_array))
        table_cell(table, "%s",
                   json_object_array_length(value) > 1
                       ? "either"
                       : json_object_get_string(json_object_array_get_idx(value, 0)));
    else if (median >= 0 && median < 0x1p63L && median == floorl(median))
        table_cell(table, "%s", human_figure(change->metric, (uint64_t)median).text);
    else
        table_cell(table, "%.10Lg", median);
}

static void add_row(struct table *table, const struct change *change)
{
    double percent = change_is_numeric(change) ? change_percent(change) : NAN;
    TABLE_ROW(table,
              change->broken     ? STYLE_BAD
              : is_noisy(change) ? STYLE_FAINT
                                 : STYLE_PLAIN,
              NULL);
    if (change->section)
        table_cell(table, "%.*s %s", (int)strlen(change->section) - 1, change->section,
                   change->name);
    else
        table_cell(table, "run");
    table_cell(table, "%s", change->metric);
    add_side(table, change, BASELINE);
    add_side(table, change, CANDIDATE);
    if (isfinite(percent))
        table_cell(table, fabs(percent) < 0.05 ? "%+.1g%%" : "%+.1f%%", percent);
    else
        table_cell(table, "%s", isnan(percent) ? "" : "from 0");
    if (change->broken)
        table_cell(table, "over %g%%", change->broken->percent);
}

static void print_changes(struct terminal *terminal, change_list *changes, size_t top)
{
    if (!changes->count) {
        terminal_line(terminal, STYLE_FAINT, "  no change");
        return;
    }
    size_t count = changes->count;
    array_sort(changes, by_importance);
    changes->count = top ? MIN(top, count) : count;
    array_sort(changes, by_position);
    struct table table = {.alignments = "llrrrl"};
    TABLE_ROW(&table, STYLE_FAINT, "", "metric", "baseline", "candidate", "change");
    ARRAY_EACH (change, changes)
        add_row(&table, *change);
    table_print(&table, terminal);
    terminal_left_out(terminal, count - changes->count, "other change");
    array_free(changes);
}

static void print_fixture(struct terminal *terminal, const struct comparison *comparison,
                          size_t index, size_t top)
{
    const struct comparison_group *group = &comparison->groups.items[index];
    change_list changes = {0};
    ARRAY_EACH (change, &comparison->changes)
        if (change->group == index && has_changed(change))
            array_push(&changes, change);
    terminal_heading(terminal, "%s%smedians of %s; outputs %s", group->fixture->label,
                     *group->fixture->label ? ": " : "",
                     human_many(json_object_object_length(group->fixture->runs), "run").text,
                     json_object_array_length(group->hashes) == 1 ? "equal" : "DIFFER");
    print_changes(terminal, &changes, top);
}

/* One run of each says nothing of time or RSS. */
static void print_section(struct terminal *terminal, const struct comparison *comparison,
                          const char *title, const char *section, size_t top)
{
    change_list changes = {0};
    bool exists = false;
    ARRAY_EACH (change, &comparison->changes) {
        if (strcmp(change->section ?: "", section) != 0)
            continue;
        exists = true;
        if (has_changed(change) && (change->broken || !is_noisy(change)))
            array_push(&changes, change);
    }
    if (!exists)
        return;
    terminal_heading(terminal, "%s", title);
    print_changes(terminal, &changes, top);
}

static void add_difference(struct table *table, struct words (*human)(uint64_t), uint64_t before,
                           uint64_t after)
{
    table_cell(table, "%s%s",
               after > before   ? "+"
               : after < before ? "-"
                                : "",
               after == before ? "" : human(MAX(before, after) - MIN(before, after)).text);
}

static void print_sites(struct terminal *terminal, const struct comparison *comparison, size_t top)
{
    size_t count = comparison->sites.count, shown = top ? MIN(top, count) : count;
    struct table table = {.alignments = "rrrrl"};
    terminal_heading(terminal, "Call sites");
    if (count)
        TABLE_ROW(&table, STYLE_FAINT, "at peak", "allocated", "count", "unfreed", "allocated by");
    for (size_t i = 0; i < shown; i++) {
        const struct site_change *change = &comparison->sites.items[i];
        const struct site *before = &change->sides[BASELINE], *after = &change->sides[CANDIDATE];
        TABLE_ROW(&table, STYLE_PLAIN, NULL);
        add_difference(&table, human_bytes, before->bytes_at_peak, after->bytes_at_peak);
        add_difference(&table, human_bytes, before->allocated_bytes, after->allocated_bytes);
        add_difference(&table, human_count, before->allocations, after->allocations);
        add_difference(&table, human_bytes, before->live_bytes, after->live_bytes);
        table_stack(&table, change->run, change->stack, terminal->depth);
    }
    table_print(&table, terminal);
    if (!count)
        terminal_line(terminal, STYLE_FAINT, "  no change");
    else
        terminal_left_out(terminal, count - shown, "other site");
}

void comparison_outcome_text(struct terminal *terminal, const struct comparison *comparison)
{
    ARRAY_EACH (failure, &comparison->failures)
        terminal_line(terminal, STYLE_BAD, "FAIL: %s.", *failure);
    ARRAY_EACH (doubt, &comparison->doubts)
        terminal_line(terminal, STYLE_WARNING, "No verdict: %s.", *doubt);
}

void comparison_text(struct terminal *terminal, const struct comparison *comparison, size_t top)
{
    comparison_outcome_text(terminal, comparison);
    if (comparison->groups.items[0].fixture) {
        for (size_t i = 0; i < comparison->groups.count; i++)
            print_fixture(terminal, comparison, i, top);
        return;
    }
    print_section(terminal, comparison, "Totals", "", top);
    print_section(terminal, comparison, "Phases", "phases", top);
    print_section(terminal, comparison, "Owners", "owners", top);
    print_sites(terminal, comparison, top);
}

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

/* A noisy metric counts as changed only if the ranges of the two sides do not overlap. */
static bool has_changed(const struct change *change)
{
    const struct metric_value *before = &change->sides[BASELINE],
                              *after = &change->sides[CANDIDATE];
    if (!change_is_numeric(change))
        return before->kind != after->kind ||
               memcmp(before->seen, after->seen, sizeof before->seen) != 0;
    if (change->broken || !is_noisy(change))
        return change->broken || change_percent(change) != 0;
    return before->max < after->min || after->max < before->min;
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
    const struct metric_value *value = &change->sides[side];
    if (value->kind == VALUE_MISSING)
        table_cell(table, "-");
    else if (value->kind == VALUE_BOOLEAN)
        table_cell(table, "%s",
                   !value->seen[true]   ? "false"
                   : value->seen[false] ? "either"
                                        : "true");
    else
        table_cell(table, "%s", human_figure(change->metric, value->median).text);
}

/* "+38.6%"; "-<0.1%" for a very small change, and "466×" for a very large one. */
static void add_percent(struct table *table, const struct change *change)
{
    double percent = change_is_numeric(change) ? change_percent(change) : NAN;
    if (!isfinite(percent))
        table_cell(table, "%s", isnan(percent) ? "" : "from 0");
    else if (percent && fabs(percent) < 0.05)
        table_cell(table, "%c<0.1%%", percent < 0 ? '-' : '+');
    else if (percent >= 900 && change->sides[BASELINE].median > 0)
        table_cell(table, "%s×", human_figure("", round(1 + percent / 100)).text);
    else
        table_cell(table, "%+.1f%%", percent);
}

static void add_row(struct table *table, const struct change *change)
{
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
    add_percent(table, change);
    if (change->broken)
        table_cell(table, "over %.10g%%", change->broken->percent);
}

static void print_changes(struct terminal *terminal, change_list *changes, size_t top)
{
    if (!changes->count) {
        terminal_line(terminal, STYLE_FAINT, "  no change");
        return;
    }
    size_t count = changes->count;
    array_sort(changes, by_importance);
    changes->count = shown_of(count, top);
    array_sort(changes, by_position);
    struct table table = {.alignments = "llrrrl"};
    TABLE_ROW(&table, STYLE_FAINT, "", "metric", "baseline", "candidate", "change");
    ARRAY_EACH (change, changes)
        add_row(&table, *change);
    table_print(&table, terminal);
    terminal_left_out(terminal, count - changes->count, "other change");
}

static void print_fixture(struct terminal *terminal, const struct comparison *comparison,
                          const struct compared_fixture *compared, size_t top)
{
    const struct fixture *fixture = compared->fixture;
    change_list changes = {0};
    ARRAY_EACH (change, &comparison->changes)
        if (change->fixture == fixture && has_changed(change))
            array_push(&changes, change);
    terminal_heading(terminal, "%s%smedians of %s; outputs %s", fixture->label,
                     *fixture->label ? ": " : "",
                     human_many(json_object_object_length(fixture->runs), "run").text,
                     json_object_array_length(compared->hashes) == 1 ? "equal"
                     : comparison->ignores_outputs                   ? "differ, which is ignored"
                                                                     : "DIFFER");
    print_changes(terminal, &changes, top);
    array_free(&changes);
}

/* For traces. Time and RSS are left out, since one run of each cannot show that they changed. */
static void print_section(struct terminal *terminal, const struct comparison *comparison,
                          const char *title, const char *section, size_t top)
{
    change_list changes = {0};
    bool exists = false;
    ARRAY_EACH (change, &comparison->changes) {
        if (strcmp(change->section ?: "", section) != 0)
            continue;
        /* Where nothing has an owner, the figures of no owner only repeat the totals. */
        exists |=
            change->broken || strcmp(section, "owners") != 0 || strcmp(change->name, NO_OWNER) != 0;
        if (has_changed(change) && (change->broken || !is_noisy(change)))
            array_push(&changes, change);
    }
    if (exists) {
        terminal_heading(terminal, "%s", title);
        print_changes(terminal, &changes, top);
    }
    array_free(&changes);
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

/* Sites that differ only in frames that are left out would look alike, so they make one row. */
static site_change_list merge_alike(const site_change_list *sites, size_t depth)
{
    site_change_list rows = {0};
    struct map index = {0};
    ARRAY_EACH (site, sites) {
        struct site_change *row =
            array_keyed(&rows, &index, stack_text_key(site->run, site->stack, depth));
        row->run = site->run;
        row->stack = site->stack;
        for (enum side side = 0; side < SIDES; side++)
            tally_add(&row->sides[side], &site->sides[side]);
    }
    map_free(&index);
    site_changes_rank(&rows);
    return rows;
}

static void print_sites(struct terminal *terminal, const struct comparison *comparison, size_t top)
{
    site_change_list rows = merge_alike(&comparison->sites, terminal->depth);
    size_t count = rows.count, shown = shown_of(count, top);
    struct table table = {.alignments = "rrrrl"};
    terminal_heading(terminal, "Call sites");
    if (count)
        TABLE_ROW(&table, STYLE_FAINT, "at peak", "allocated", "count", "unfreed", "allocated by");
    for (size_t i = 0; i < shown; i++) {
        const struct site_change *change = &rows.items[i];
        const struct tally *before = &change->sides[BASELINE], *after = &change->sides[CANDIDATE];
        TABLE_ROW(&table, STYLE_PLAIN, NULL);
        add_difference(&table, human_bytes, before->at_peak.bytes, after->at_peak.bytes);
        add_difference(&table, human_bytes, before->allocated.bytes, after->allocated.bytes);
        add_difference(&table, human_count, before->allocated.blocks, after->allocated.blocks);
        add_difference(&table, human_bytes, before->live.bytes, after->live.bytes);
        table_stack(&table, change->run, change->stack, terminal->depth);
    }
    table_print(&table, terminal);
    if (!count)
        terminal_line(terminal, STYLE_FAINT, "  no change");
    else
        terminal_left_out(terminal, count - shown, "other site");
    array_free(&rows);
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
    if (comparison->limit_count && !comparison->failures.count && !comparison->doubts.count)
        terminal_line(terminal, STYLE_GOOD, "Passed: %s held.",
                      human_many(comparison->limit_count, "limit").text);
    bool outputs_differ = false;
    ARRAY_EACH (compared, &comparison->fixtures) {
        print_fixture(terminal, comparison, compared, top);
        outputs_differ |= json_object_array_length(compared->hashes) > 1;
    }
    if (outputs_differ && !comparison->ignores_outputs)
        terminal_line(terminal, STYLE_FAINT,
                      "If the outputs may differ, as timings do, give --ignore output_sha256.");
    if (comparison->fixtures.count)
        return;
    print_section(terminal, comparison, "Totals", "", top);
    print_section(terminal, comparison, "Phases", "phases", top);
    print_section(terminal, comparison, "Owners", "owners", top);
    print_sites(terminal, comparison, top);
}

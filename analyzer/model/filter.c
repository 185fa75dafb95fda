#include "model/filter.h"

#include <ctype.h>

#include "base/units.h"

const char *const filter_key_names[FILTER_KEYS] = {
    [FILTER_ALLOCATED] = "allocated", [FILTER_FREED] = "freed",
    [FILTER_LIVE] = "live",           [FILTER_SIZE] = "size",
    [FILTER_LIFETIME] = "lifetime",   [FILTER_PHASE] = "in-phase",
    [FILTER_OWNER] = "owner",         [FILTER_THREAD] = "thread",
    [FILTER_PROCESS] = "process",     [FILTER_UNDER] = "under",
    [FILTER_NOT_UNDER] = "not-under", [FILTER_HIDE] = "hide",
};

static int parse_range(const char *text, bool (*parse)(const char *, uint64_t *),
                       const char *examples, struct range *range, struct error *error)
{
    const char *dots = strstr(text, "..");
    AUTO_FREE char *low = format_string("%.*s", dots ? (int)(dots - text) : INT_MAX, text);
    const char *high = dots ? dots + 2 : text;
    *range = (struct range){0, UINT64_MAX};
    if ((!*low && !*high) || (*low && !parse(low, &range->low)) ||
        (*high && !parse(high, &range->high)))
        return fail(error, "takes %s, not \"%s\"", examples, text);
    if (range->low > range->high)
        return fail(error, "takes the lower end of a range first, not \"%s\"", text);
    return 0;
}

int parse_time_range(const char *text, struct range *range, struct error *error)
{
    return parse_range(text, parse_time, "a range of time such as 1.5s..2s, 10ms.. or ..500us",
                       range, error);
}

static bool parse_change(struct term *term)
{
    const char *mark = strchrnul(term->text, '#');
    AUTO_FREE char *time = format_string("%.*s", (int)(mark - term->text), term->text);
    uint64_t changes;
    if (!*mark || !parse_count(mark + 1, &changes) || !parse_time(time, &term->range.low))
        return false;
    term->range.high = term->range.low;
    term->changes = MIN(changes, UINT32_MAX);
    return term->counts_changes = true;
}

static int parse_live(struct term *term, struct error *error)
{
    term->landmark = strcasecmp(term->text, "peak") == 0  ? LANDMARK_PEAK
                     : strcasecmp(term->text, "end") == 0 ? LANDMARK_END
                                                          : LANDMARK_NONE;
    if (term->landmark || parse_change(term))
        return 0;
    return parse_range(term->text, parse_time,
                       "peak, end, a time such as 1.5s, or a range such as 1s..2s", &term->range,
                       error);
}

static int parse_term(struct term *term, struct error *error)
{
    switch (term->key) {
    case FILTER_LIVE:
        return parse_live(term, error);
    case FILTER_SIZE:
        return parse_range(term->text, parse_size,
                           "a size or a range, such as 64, 1KiB..1MiB or 4K..", &term->range,
                           error);
    case FILTER_ALLOCATED:
    case FILTER_FREED:
    case FILTER_LIFETIME:
        return parse_time_range(term->text, &term->range, error);
    case FILTER_UNDER:
    case FILTER_NOT_UNDER:
    case FILTER_HIDE:
        return *term->text ? 0 : fail(error, "takes a pattern that is not empty");
    default:
        return 0;
    }
}

bool filter_picks_blocks(const filter *terms)
{
    ARRAY_EACH (term, terms)
        if (term->key != FILTER_HIDE && term->key != FILTER_PROCESS)
            return true;
    return false;
}

int filter_add(filter *terms, enum filter_key key, const char *text, struct error *error)
{
    struct term term = {key, .text = text};
    if (key < FILTER_UNDER && filter_find(terms, key))
        return fail(error, "is given twice");
    if (parse_term(&term, error) < 0)
        return -1;
    array_push(terms, term);
    return 0;
}

bool term_lacks_unit(const struct term *term)
{
    if (term->key > FILTER_LIFETIME || term->key == FILTER_SIZE || term->counts_changes)
        return false;
    const char *dots = strstr(term->text, "..");
    return (dots && term->range.low && isdigit((unsigned char)dots[-1])) ||
           (term->range.high && isdigit((unsigned char)strchr(term->text, '\0')[-1]));
}

void filter_set(filter *terms, enum filter_key key, const char *text)
{
    if (text)
        array_named(terms, key, key)->text = text;
}

void filter_free(filter *terms)
{
    array_free(terms);
}

static bool term_takes_origin(struct origin_matcher *matcher, const struct term *term,
                              const struct origin *origin)
{
    if (term->key == FILTER_PHASE)
        return run_path_is_within(matcher->run, origin->phase ?: NO_PHASE, term->text);
    if (term->key == FILTER_OCCURRENCE)
        return range_has(term->range, origin->phase_number);
    if (term->key != FILTER_UNDER && term->key != FILTER_NOT_UNDER)
        return true;
    struct stack_pattern *pattern = array_at(&matcher->patterns, term - matcher->terms->items);
    pattern->stacks = &matcher->run->stacks;
    pattern->text = term->text;
    return stack_matches(pattern, origin->stack) == (term->key == FILTER_UNDER);
}

bool filter_takes_origin(struct origin_matcher *matcher, const struct origin *origin)
{
    ARRAY_EACH (term, matcher->terms)
        if (!term_takes_origin(matcher, term, origin))
            return false;
    return true;
}

void origin_matcher_free(struct origin_matcher *matcher)
{
    ARRAY_EACH (pattern, &matcher->patterns)
        stack_pattern_free(pattern);
    array_free(&matcher->patterns);
}

bool term_takes_thread(const struct term *term, const struct thread *thread)
{
    uint64_t tid;
    return (parse_count(term->text, &tid) && tid == thread->tid) ||
           (thread->name && strcmp(thread->name, term->text) == 0);
}

bool term_fits(const struct term *term, const struct process *process)
{
    bool found = false;
    switch (term->key) {
    case FILTER_PHASE:
    case FILTER_DURING:
        ARRAY_EACH (phase, &process->phases)
            found = found || strcmp(phase->path, term->text) == 0;
        return found;
    case FILTER_THREAD:
        ARRAY_EACH (thread, &process->threads)
            found = found || term_takes_thread(term, thread);
        return found;
    case FILTER_OWNER:
        return process_owner(process, term->text);
    default:
        return true;
    }
}

bool filter_fits(const filter *terms, const struct process *process)
{
    ARRAY_EACH (term, terms)
        if (!term_fits(term, process))
            return false;
    return filter_takes_process(terms, process);
}

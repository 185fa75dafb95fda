#include "model/filter.h"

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

static int parse_term(struct term *term, struct error *error)
{
    switch (term->key) {
    case FILTER_LIVE:
        term->landmark = strcasecmp(term->text, "peak") == 0  ? LANDMARK_PEAK
                         : strcasecmp(term->text, "end") == 0 ? LANDMARK_END
                                                              : LANDMARK_NONE;
        return term->landmark ? 0
                              : parse_range(term->text, parse_time,
                                            "peak, end, a time such as 1.5s, or a range such as "
                                            "1s..2s",
                                            &term->range, error);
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

const struct term *filter_find(const filter *terms, enum filter_key key)
{
    return array_find(terms, key, key);
}

const char *filter_text(const filter *terms, enum filter_key key)
{
    const struct term *term = filter_find(terms, key);
    return term ? term->text : NULL;
}

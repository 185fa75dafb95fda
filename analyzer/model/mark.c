#include "model/mark.h"

#include <math.h>

#include "model/checkpoint.h"

bool mark_matches(const struct mark *mark, const char *wanted)
{
    return occurrence_matches(mark->name, mark->occurrence, wanted) ||
           (mark->kind == MARK_END && strcmp(wanted, "end") == 0);
}

struct mark_pair marks_choose(const struct marks *marks, const char *from, const char *to)
{
    struct mark_pair pair = {0};
    const struct mark *earlier = NULL;
    ARRAY_EACH (mark, &marks->list) {
        bool is_better =
            mark->kind != MARK_END || !pair.to || (!from && !to && pair.from->kind == MARK_START);
        if (earlier && is_better && (!to || mark_matches(mark, to)))
            pair = (struct mark_pair){earlier, mark};
        if (!from || mark_matches(mark, from))
            earlier = mark;
    }
    return pair;
}

const struct mark *marks_last_of_name(const struct marks *marks, const struct mark *mark)
{
    const struct mark *last = array_last(&marks->list);
    while (last->name != mark->name)
        last--;
    return last;
}

uint32_t marks_at_most(const struct marks *marks, uint32_t number)
{
    const struct mark *mark = array_last_at_most(&marks->list, number, number);
    return mark ? mark->number : 0;
}

/* Two standard errors. The variance is itself estimated from the samples, and is too low when
 * chance gave too few of them, so that of one more is added. */
uint64_t estimate_margin(double variance, uint64_t sample_bytes)
{
    double margin = 2 * sqrt(MAX(variance, 0) + (double)sample_bytes * (double)sample_bytes);
    return (uint64_t)MIN(margin, 0x1p62);
}

void marks_free(struct marks *marks)
{
    ARRAY_EACH (mark, &marks->list)
        array_free(&mark->shares);
    array_free(&marks->list);
}

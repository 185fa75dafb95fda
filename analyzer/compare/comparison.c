#include "compare/comparison.h"

#include <assert.h>
#include <float.h>
#include <math.h>

#include "base/spelling.h"
#include "base/text.h"

double change_percent(const struct change *change)
{
    assert(change_is_numeric(change));
    long double before = change->sides[BASELINE].median;
    long double rise = change->sides[CANDIDATE].median - before;
    return !rise    ? 0
           : before ? (double)(rise * 100 / fabsl(before))
                    : copysign(INFINITY, (double)rise);
}

/* Whether a limit applies. A bare metric, such as peak_bytes, means the run's and each phase's. */
static bool is_named(const struct change *change, const char *wanted)
{
    bool of_owner = change->section && strcmp(change->section, "owners") == 0;
    if (strcmp(wanted, change->metric) == 0)
        return !of_owner;
    if (!change->section)
        return starts_with(wanted, "totals.") &&
               !strcmp(wanted + strlen("totals."), change->metric);
    AUTO_FREE char *full = format_string("%s.%s.%s", change->section, change->name, change->metric);
    return strcmp(wanted, full) == 0 ||
           (!of_owner && strcmp(wanted, full + strlen(change->section) + 1) == 0);
}

/* Decimal fractions are rounded when they are read: from 1.0 to 1.1 is a hair over 10 %. */
static bool exceeds(const struct change *change, double percent)
{
    long double before = change->sides[BASELINE].median;
    long double after = change->sides[CANDIDATE].median;
    bool whole = before == floorl(before) && after == floorl(after);
    long double rounding =
        whole || !before ? 0 : 4 * DBL_EPSILON * 100 * (1 + fabsl(after / before));
    return change_percent(change) > percent + rounding;
}

/* Gives the exact number where rounding would make the two sides look equal. */
static struct words distinct_figure(const struct change *change, enum side side)
{
    long double own = change->sides[side].median, other = change->sides[!side].median;
    struct words words = human_figure(change->metric, own);
    if (own != other && strcmp(words.text, human_figure(change->metric, other).text) == 0)
        snprintf(words.text, sizeof words.text, "%.*Lg%s", own == floorl(own) ? 20 : DBL_DIG, own,
                 is_bytes_figure(change->metric) ? " B" : "");
    return words;
}

static void judge_change(struct comparison *comparison, struct change *change,
                         const struct increase_limit *limit)
{
    const struct fixture *fixture = change->fixture;
    const char *label = fixture ? fixture->label : "";
    AUTO_FREE char *what = format_string("%s%s%s%s%s", change->metric, change->name ? " of " : "",
                                         change->name ?: "", *label ? ", with " : "", label);
    if (!change_is_numeric(change)) {
        comparison_add_doubt(comparison, "%s%s is %s %s", what, *label ? "," : "",
                             fixture ? "not a number in every run of" : "missing from",
                             change->sides[BASELINE].kind == VALUE_NUMBER    ? "the candidate"
                             : change->sides[CANDIDATE].kind == VALUE_NUMBER ? "the baseline"
                                                                             : "either side");
    } else if (exceeds(change, limit->percent)) {
        bool wants_fall = limit->percent < 0;
        change->broken = limit;
        comparison_add_failure(
            comparison, "%s%s went from %s to %s, which is %s %.10g%% %s", what, *label ? "," : "",
            distinct_figure(change, BASELINE).text, distinct_figure(change, CANDIDATE).text,
            wants_fall ? "not" : "more than", fabs(limit->percent), wants_fall ? "down" : "up");
    }
}

void comparison_apply_limit(struct comparison *comparison, const struct increase_limit *limit)
{
    struct spelling spelling = {.word = limit->metric};
    bool found = false;
    comparison->limit_count++;
    ARRAY_EACH (change, &comparison->changes) {
        if (is_named(change, limit->metric)) {
            found = true;
            judge_change(comparison, change, limit);
        } else if (!found && change_is_numeric(change)) {
            spelling_offer(&spelling, change->metric);
        }
    }
    if (!found)
        comparison_add_doubt(comparison, "there is no metric \"%s\"; the nearest is \"%s\"",
                             limit->metric, spelling.nearest ?: "");
}

void comparison_free(struct comparison *comparison)
{
    ARRAY_EACH (fixture, &comparison->fixtures) {
        json_object_put(fixture->summaries[BASELINE]);
        json_object_put(fixture->summaries[CANDIDATE]);
        json_object_put(fixture->hashes);
    }
    array_free(&comparison->fixtures);
    array_free(&comparison->changes);
    array_free(&comparison->sites);
    array_free(&comparison->failures);
    array_free(&comparison->doubts);
    array_free(&comparison->weaknesses);
    names_free(&comparison->texts);
}

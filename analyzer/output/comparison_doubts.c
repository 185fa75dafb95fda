/* Why two traces may not bear comparing, for `compare` and the page. */
#include "bench/line.h"
#include "gate/judgement.h"
#include "output/comparison.h"

#define add_weakness(comparison, ...) \
    array_push(&(comparison)->weaknesses, names_format(&(comparison)->texts, __VA_ARGS__))

/* A run that stopped early would look like an improvement. */
static void doubt_trace(struct comparison *comparison, const struct compared_trace *trace,
                        const char *wanted)
{
    const struct policy no_rules = {0};
    CLEANUP(judgement_free) struct judgement judgement;
    judge(&judgement, trace->run, &no_rules, wanted);
    ARRAY_EACH (missing, &judgement.missing)
        comparison_add_doubt(comparison, "in %s, %s", trace->path, *missing);
    if (trace->process->sample_bytes)
        add_weakness(comparison, "the figures of %s are estimates from a sample", trace->path);
    if (process_was_attached(trace->process))
        add_weakness(comparison,
                     "%s began at an attach, so its figures are only of a part of the run",
                     trace->path);
    struct error error;
    if (!judgement.missing.count && check_exit_status(trace->process, wanted, &error) < 0)
        comparison_add_doubt(comparison, "in %s, %s", trace->path, error.message);
}

void comparison_doubt_traces(struct comparison *comparison,
                             const struct compared_trace traces[SIDES], const char *wanted)
{
    json_object *roles[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        doubt_trace(comparison, &traces[side], wanted);
        roles[side] = roles_of(traces[side].run, traces[side].process, wanted);
    }
    AUTO_FREE char *conflict = roles_conflict(roles[BASELINE], roles[CANDIDATE]);
    for (enum side side = 0; side < SIDES; side++)
        json_object_put(roles[side]);
    if (conflict)
        comparison_add_doubt(comparison, "%s", conflict);
}

/* Compares the cases of a test suite that a policy has with those that the run has. */
#include "format/hash.h"
#include "gate/rule_check.h"

static void list_once(struct case_list *list, const char *name)
{
    if (!(*map_slot(&list->index, hash_text(0, name)))++)
        array_push(&list->names, name);
}

void case_list_free(struct case_list *list)
{
    array_free(&list->names);
    map_free(&list->index);
}

void cases_find(struct judgement *judgement, const char *process)
{
    struct map ran = {0}, named = {0};
    ARRAY_EACH (rule, &judgement->policy->rules)
        if (rule->in_case)
            *map_slot(&named, hash_text(0, rule->in_case)) = true;
    ARRAY_EACH (each, &judgement->run->processes)
        if (named.count && process_matches(*each, process))
            ARRAY_EACH (phase, &(*each)->phases)
                if (!phase_is_skipped(*each, phase))
                    *map_slot(&ran, hash_text(0, phase->path)) = true;
    ARRAY_EACH (rule, &judgement->policy->rules)
        if (rule->in_case && !map_get(&ran, hash_text(0, rule->in_case)))
            list_once(&judgement->cases_not_run, rule->in_case);
    judgement->case_count = named.count;
    map_free(&ran);
    map_free(&named);
}

bool case_was_left_out(const struct judgement *judgement, const char *name)
{
    return name && map_get(&judgement->cases_not_run.index, hash_text(0, name));
}

void cases_demand_one(struct judgement *judgement)
{
    if (!judgement->case_count || judgement->cases_not_run.names.count < judgement->case_count)
        return;
    if (!run_has_cases(judgement->run, NULL))
        array_push(&judgement->missing,
                   "no case ran: the filter matches none, or the program lacks "
                   "heapsake's header for its framework");
    else if (!judgement->policy->is_single_case)
        array_push(&judgement->missing, "none of the policy's cases ran");
}

void cases_list_new(struct judgement *judgement, const char *process)
{
    for (size_t i = 0; i < judgement->run->processes.count && judgement->case_count; i++) {
        const struct process *each = judgement->run->processes.items[i];
        for (size_t index = 0; index < each->phases.count && process_matches(each, process);
             index++)
            if (each->phases.items[index].is_case && !each->phases.items[index].is_skipped &&
                !judgement->subjects[i].is_named[index])
                list_once(&judgement->cases_without_budget, each->phases.items[index].path);
    }
}

void cases_note_leaks(const struct rule_check *check, const struct lost_set *set,
                      const struct amount *left)
{
    ARRAY_EACH (route, &set->routes) {
        const char *name = process_case_of(check->process, route->phase);
        if (name && left[route - set->routes.items].blocks)
            list_once(&check->finding->leaking_cases, name);
    }
}

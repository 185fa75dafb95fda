#include "model/run.h"

const struct process *run_main_process(const struct run *run, const char *wanted)
{
    const struct process *best = NULL;
    ARRAY_EACH (process, &run->processes)
        if (process_matches(*process, wanted) &&
            (!best || process_compare_interest(*process, best) < 0))
            best = *process;
    return best;
}

bool run_has_cases(const struct run *run, const char *wanted)
{
    ARRAY_EACH (process, &run->processes)
        if (process_matches(*process, wanted) && array_find(&(*process)->phases, is_case, true))
            return true;
    return false;
}

uint64_t run_duration(const struct run *run)
{
    uint64_t last = 0;
    ARRAY_EACH (process, &run->processes)
        raise_to(&last, (*process)->last_stamp);
    return run_time(run, last);
}

static int by_start(const void *a, const void *b)
{
    return COMPARE((*(struct process *const *)a)->facts.start_stamp,
                   (*(struct process *const *)b)->facts.start_stamp);
}

void run_sort_processes(struct run *run)
{
    array_sort(&run->processes, by_start);
}

void run_free(struct run *run)
{
    ARRAY_EACH (process, &run->processes)
        process_free(*process);
    array_free(&run->processes);
    array_free(&run->gaps);
    array_free(&run->dropped.programs);
    stacks_free(&run->stacks);
    type_evidence_free(&run->type_evidence);
    root_evidence_free(&run->root_evidence);
    names_free(&run->names);
}

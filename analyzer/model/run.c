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

void run_add_process(struct run *run, struct process *process)
{
    array_push(&run->processes, process);
    process->image_number = ++*map_slot(&run->images_by_pid, process->facts.pid);
    ARRAY_EACH (phase, &process->phases)
        run_note_phase(run, process, phase);
}

char *run_process_key(const struct run *run, const struct process *process)
{
    return map_get(&run->images_by_pid, process->facts.pid) > 1
               ? format_string("%u#%u", process->facts.pid, process->image_number)
               : format_string("%u", process->facts.pid);
}

void run_note_phase(struct run *run, const struct process *process, const struct phase *phase)
{
    const struct phase *outer = process_phase(process, phase->parent);
    /* An outer path is shorter, so even a damaged keyframe cannot make these links a loop. */
    if (outer && !run_outer_path(run, phase->path) && strlen(outer->path) < strlen(phase->path))
        *map_slot(&run->outer_paths, (uintptr_t)phase->path) =
            names_intern(&run->names, outer->path, strlen(outer->path));
}

bool run_path_is_within(const struct run *run, const char *path, const char *outer)
{
    while (outer && path && strcmp(path, outer) != 0)
        path = run_outer_path(run, path);
    return !outer || path;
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
    map_free(&run->images_by_pid);
    map_free(&run->outer_paths);
    array_free(&run->gaps);
    array_free(&run->dropped.programs);
    stacks_free(&run->stacks);
    type_evidence_free(&run->type_evidence);
    root_evidence_free(&run->root_evidence);
    names_free(&run->names);
}

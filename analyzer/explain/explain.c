#include "explain/study.h"

enum {
    LISTS_TOP = 32
};

static symptom_finder *const finders[] = {find_losses, find_containers,    find_spike,
                                          find_churn,  find_fragmentation, find_mappings,
                                          find_threads};

static void studies_free(struct studies *studies)
{
    ARRAY_EACH (study, &studies->list) {
        ARRAY_EACH (sample, &study->samples)
            array_free(&sample->sites);
        array_free(&study->samples);
        array_free(&study->at_spike.sites);
        array_free(&study->needs);
    }
    array_free(&studies->list);
    map_free(&studies->index);
    map_free(&studies->graphed);
}

static int by_bytes(const void *first, const void *second)
{
    const struct symptom *a = first, *b = second;
    return COMPARE(b->bytes, a->bytes) ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->stack, b->stack)
           ?: COMPARE(a->process->facts.start_stamp, b->process->facts.start_stamp);
}

static void plan_studies(struct studies *studies, const struct run *run, const char *process)
{
    ARRAY_EACH (each, &run->processes)
        if (process_matches(*each, process))
            plan_study(studies, run, *each);
}

static int replay_and_find(struct explanation *explanation, struct studies *studies,
                           const char *path, struct replay_options options, struct error *error)
{
    options.question.top = LISTS_TOP;
    options.question.graphed = &studies->graphed;
    options.question.extras = EXTRA_CONTAINERS;
    options.observer = &(struct observer){samples_on_event, studies, .wants_blocks = true};
    if (run_load(&explanation->run, path, &options, error) < 0) {
        explanation->run = (struct run){0};
        return -1;
    }
    ARRAY_EACH (study, &studies->list)
        for (size_t i = 0; study->process && i < COUNT_OF(finders); i++)
            finders[i](explanation, study);
    array_sort(&explanation->symptoms, by_bytes);
    return 0;
}

int explain(struct explanation *explanation, const char *path, const char *process,
            struct replay_options options, struct error *error)
{
    *explanation = (struct explanation){0};
    CLEANUP(studies_free) struct studies studies = {0};
    options.question.top = LISTS_TOP;
    options.question.graphed = &studies.graphed;
    struct run first;
    if (run_load(&first, path, &options, error) < 0)
        return -1;
    plan_studies(&studies, &first, process);
    run_free(&first);
    return replay_and_find(explanation, &studies, path, options, error);
}

int explain_replayed(struct explanation *explanation, const struct run *first,
                     pthread_mutex_t *lock, const char *path, struct replay_options options,
                     struct error *error)
{
    *explanation = (struct explanation){0};
    CLEANUP(studies_free) struct studies studies = {0};
    plan_studies(&studies, first, NULL);
    if (lock)
        pthread_mutex_unlock(lock);
    int result = replay_and_find(explanation, &studies, path, options, error);
    if (lock)
        pthread_mutex_lock(lock);
    return result;
}

void explanation_free(struct explanation *explanation)
{
    array_free(&explanation->symptoms);
    array_free(&explanation->last_holders);
    run_free(&explanation->run);
}

#include "cmd/filtering.h"

#include "cmd/scratch.h"
#include "query/selection.h"

void take_filter(const struct command_option *option)
{
    static const char *const landmarks[] = {"peak", "end"};
    struct error error;
    if (filter_add(option->into, option->which, optarg, &error) < 0)
        wrong_usage("--%s %s%s", option->name, error.message,
                    option->which == FILTER_LIVE
                        ? spelling_hint_among(optarg, landmarks, COUNT_OF(landmarks)).text
                        : "");
    if (term_lacks_unit(array_last((filter *)option->into)))
        complain("--%s %s has a time with no unit, which counts as seconds", option->name, optarg);
}

void load_history(struct history *history, struct run *run, const char *path,
                  struct replay_options options, bool gives_masks)
{
    struct error error;
    if (history_load(history, run, path, options, gives_masks, &error) < 0)
        give_up("%s", error.message);
    progress_show(NULL);
}

static struct block_mask make_mask(const char *path, const struct replay_options *options,
                                   const filter *terms)
{
    struct run run;
    struct history history;
    struct selection selection;
    struct error error;
    load_history(
        &history, &run, path,
        (struct replay_options){options->on_progress, .question.top = 1, .copy = options->copy},
        true);
    require_process(&run, path, filter_text(terms, FILTER_PROCESS));
    if (selection_make(&selection, &history, terms, &error) < 0) {
        struct hint hint =
            HINT_FROM_RUN(&run, [NAME_OF_PROCESS] = filter_text(terms, FILTER_PROCESS),
                          [NAME_OF_PHASE] = filter_text(terms, FILTER_PHASE),
                          [NAME_OF_OWNER] = filter_text(terms, FILTER_OWNER));
        complain("%s %s; `heapsake report` lists what it has%s", path, error.message, hint.text);
        exit(STATUS_NO_VERDICT);
    }
    struct block_mask mask = selection_mask(&selection);
    selection_free(&selection);
    history_free(&history);
    run_free(&run);
    return mask;
}

void load_filtered(struct run *run, const char *path, struct replay_options options,
                   const filter *terms, const char *process)
{
    CLEANUP(filter_free) filter scoped = {0};
    struct block_mask mask = {0};
    if (terms->count) {
        options.copy = copy_of_pipe(path);
        array_append(&scoped, terms->items, terms->count);
        filter_set(&scoped, FILTER_PROCESS, process);
        mask = make_mask(path, &options, &scoped);
        options.mask = &mask;
    }
    replay_trace(run, path, &options);
    array_free(&mask.taken);
    require_process(run, path, process);
}

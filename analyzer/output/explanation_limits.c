/* Says what a trace cannot tell `explain`. */
#include "output/explanation.h"

#include "model/python_arenas.h"
#include "model/user_frame.h"
#include "output/holder_words.h"
#include "output/resident_words.h"
#include "output/unexamined_rss.h"

#define RECORD_AGAIN "`heapsake explain -- COMMAND` records what it needs"

enum {
    UNSEEN_BYTES_MIN = 1 << 20
};

static void add(word_list *texts, char *text)
{
    if (text)
        array_push(texts, text);
}

/* "make (412)" if another process has a checkpoint, and else "the trace". */
static char *describe_whose_checkpoints(const struct run *run, const struct process *process)
{
    AUTO_FREE char *key = run_process_key(run, process);
    ARRAY_EACH (other, &run->processes)
        if (*other != process && (*other)->checkpoints.count)
            return format_string("%s (%s)", process_name(process), key);
    return format_string("the trace");
}

static char *describe_missing_checkpoints(const struct run *run, const struct process *process)
{
    AUTO_FREE char *whose = describe_whose_checkpoints(run, process);
    const struct checkpoint *last = process_last_checkpoint(process);
    const struct checkpoint *fullest = process_fullest_checkpoint(process, NULL);
    if (!last && process->checkpoints.count)
        return format_string(
            "its checkpoints failed, so leaks, holders and the RSS are unknown: %s",
            checkpoint_error(process->checkpoints.items));
    if (!last)
        return format_string(
            "%s has no checkpoint, so explain cannot tell its leaks, which container "
            "holds or grows, or what the RSS is made of%s",
            whose,
            process->scanning               ? ""
            : process_was_attached(process) ? "; attach again with --checkpoint-auto"
                                            : "; " RECORD_AGAIN);
    if (process->checkpoints.count == 1 && last->at_exit &&
        process->totals.peak_bytes >= UNSEEN_BYTES_MIN)
        return format_string(
            "in %s, the only checkpoint is at exit, after the destructors, so explain "
            "cannot tell which container held or grew before; " RECORD_AGAIN,
            whose);
    if (!last->at_exit && process->end.ending != ENDING_EXEC &&
        process->end.ending != ENDING_DETACH)
        return format_string("%s has no checkpoint at exit, so what was lost after %s is unknown",
                             whose, human_time(process_time(process, last->stamp)).text);
    if (!fullest->resident.total_bytes)
        return format_string(
            "an older heapsake recorded this, so the trace cannot tell what the RSS "
            "is made of, file mappings, or threads that were never joined");
    return NULL;
}

static char *describe_doubt(const struct process *process)
{
    const struct checkpoint *last = process_last_checkpoint(process);
    if (!last || !checkpoint_in_doubt(last) || !last->lost.direct.blocks)
        return NULL;
    CLEANUP(word_list_free) word_list spots = describe_blind_spots(process, last);
    return format_string("whether %s that %s looks lost is a leak is unknown: %s",
                         describe_amount(leaks_total(&last->lost)).text, process_name(process),
                         spots.count ? spots.items[0] : "not all of memory could be read");
}

static bool has_source(const struct run *run, uint32_t stack)
{
    struct stack_cursor cursor = user_frame(&run->stacks, stack).cursor;
    struct source_frame frame;
    return stack_next(&cursor, &frame) && frame.location.file;
}

/* Null unless one of its findings lacks a type for want of debug info. */
static char *describe_missing_types(const struct explanation *explanation,
                                    const struct process *process)
{
    bool is_missed = false;
    ARRAY_EACH (symptom, &explanation->symptoms)
        is_missed |= symptom->process == process && symptom->kind <= SYMPTOM_HOLDER &&
                     symptom->checkpoint && !symptom->type &&
                     !has_source(&explanation->run, symptom->stack);
    if (!is_missed)
        return NULL;
    const struct checkpoint *fullest = NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        if (checkpoint->types.count && (!fullest || checkpoint->live.bytes > fullest->live.bytes))
            fullest = checkpoint;
    AUTO_FREE char *reason = fullest ? describe_untyped(&explanation->run, fullest) : NULL;
    return reason ? format_string("most of the heap has no type: %s", reason) : NULL;
}

word_list describe_limits(const struct explanation_view *view)
{
    const struct run *run = &view->explanation->run;
    const struct process *main = run_main_process(run, view->process);
    word_list texts = {0};
    if (run->gaps.count)
        add(&texts,
            format_string("the trace is incomplete: %s%s", run->gaps.items[0],
                          run->gaps.count > 1 ? "; `heapsake report` has more reasons" : ""));
    AUTO_FREE char *late = describe_late_start(run);
    if (late)
        add(&texts, format_string("the trace began late: %s", late));
    CLEANUP(word_list_free) word_list dropped = describe_dropped(run);
    if (dropped.count)
        add(&texts,
            format_string(
                "%s, so growth and spikes in that time are not found; `heapsake "
                "report` charts it, and `heapsake diff` reaches back to an early checkpoint",
                dropped.items[0]));
    if (!main)
        return texts;
    if (main->warnings.count)
        add(&texts,
            format_string("%s%s", main->warnings.items[0],
                          main->warnings.count > 1 ? "; `heapsake report` has more warnings" : ""));
    const char *arenas = describe_python_arenas(run, main);
    add(&texts, arenas ? format_string("%s", arenas) : NULL);
    add(&texts, describe_missing_checkpoints(run, main));
    bool is_fragmented = false;
    ARRAY_EACH (symptom, &view->explanation->symptoms)
        is_fragmented |= symptom->process == main && symptom->kind == SYMPTOM_FRAGMENTATION;
    add(&texts, is_fragmented ? NULL : describe_unexamined_rss(run, main));
    char *doubt = describe_doubt(main);
    ARRAY_EACH (process, &run->processes)
        if (!doubt && process_matches(*process, view->process))
            doubt = describe_doubt(*process);
    add(&texts, doubt);
    if (view->explanation->minor_loss_bytes)
        add(&texts,
            format_string("code that the system installed has lost %s in small amounts, which "
                          "`heapsake why --leaks` shows",
                          human_bytes(view->explanation->minor_loss_bytes).text));
    if (main->hidden_leaks)
        add(&texts, format_string("%s", main->hidden_leaks));
    if (main->sample_bytes)
        add(&texts,
            format_string("the blocks were sampled, so sizes are estimates, and churn is unknown"));
    if (main->no_stacks)
        add(&texts, format_string("it was recorded with --no-stacks, so no block has a line, and a "
                                  "container's size is known only at a checkpoint"));
    else
        add(&texts, describe_missing_types(view->explanation, main));
    const struct checkpoint *last = process_last_checkpoint(main);
    add(&texts, last && !late ? describe_unexplained(main, &last->resident) : NULL);
    return texts;
}

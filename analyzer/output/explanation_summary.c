/* Words what `explain` says of the whole run, before its findings. */
#include "output/explanation.h"

#include "base/text.h"
#include "output/live_at_end.h"
#include "output/resident_words.h"

/* The last one of a process that was cut short; the one that shows fragmentation; or else the one
 * with the largest RSS while the program ran. What it has freed as it ends does not count. */
static const struct checkpoint *choose_for_rss(const struct explanation *explanation,
                                               const struct process *process)
{
    const struct checkpoint *last = process_last_checkpoint(process);
    if (last && last->resident.total_bytes && process_was_cut_short(process))
        return last;
    ARRAY_EACH (symptom, &explanation->symptoms)
        if (symptom->process == process && symptom->kind == SYMPTOM_FRAGMENTATION)
            return symptom->checkpoint;
    const struct checkpoint *largest = NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        uint64_t bytes = checkpoint->resident.total_bytes;
        uint64_t counted = checkpoint_is_final(checkpoint)
                               ? bytes - MIN(bytes, resident_free_bytes(&checkpoint->resident))
                               : bytes;
        if (counted > (largest ? largest->resident.total_bytes : 0))
            largest = checkpoint;
    }
    return largest;
}

static char *describe_title(const struct run *run, const struct process *process, size_t columns)
{
    AUTO_FREE char *whole = describe_command(process), *ending = describe_ending(process);
    AUTO_FREE char *command = text_for_terminal(whole, columns);
    AUTO_FREE char *others =
        format_string(", one of %s", human_many(run->processes.count, "process image").text);
    return format_string("%s  (pid %u%s, %s)", command, process->facts.pid,
                         run->processes.count > 1 ? others : "", ending);
}

static char *describe_peaks(const struct process *process)
{
    const char *floor = process->last_reading == READ_BY_NO_ONE ? "at least " : "";
    uint64_t rss = process->totals.peak_rss_bytes;
    AUTO_FREE char *pauses = format_string(
        ", of which %s took %s", human_many(process->checkpoints.count, "checkpoint").text,
        human_time(process_paused_ns(process)).text);
    AUTO_FREE char *heap =
        process->sample_bytes && !process->totals.peak_bytes
            ? format_string("No block was sampled, so its heap is unknown. Its RSS peaked")
            : format_string("Its heap peaked at %s%s, and its RSS",
                            process->sample_bytes ? "about " : "",
                            human_bytes(process->totals.peak_bytes).text);
    return format_string("It ran for %s%s%s. %s at %s%s", floor,
                         human_time(process_time(process, process->last_stamp)).text,
                         process->checkpoints.count ? pauses : "", heap,
                         rss ? human_bytes(rss).text : "an unknown size",
                         rss && *floor ? " or more" : "");
}

static char *describe_rss(const struct process *process, const struct checkpoint *checkpoint)
{
    AUTO_FREE char *parts = describe_largest_parts(&checkpoint->resident);
    return format_string("At %s%s its RSS was %s: %s",
                         human_time(process_time(process, checkpoint->stamp)).text,
                         checkpoint_is_final(checkpoint) ? ", as it ended," : "",
                         human_bytes(checkpoint->resident.total_bytes).text, parts);
}

struct summary_words describe_summary(const struct explanation_view *view, size_t command_columns)
{
    const struct explanation *explanation = view->explanation;
    const struct run *run = &explanation->run;
    const struct process *process = run_main_process(run, view->process);
    if (!process)
        return (struct summary_words){0};
    struct summary_words words = {process, describe_title(run, process, command_columns),
                                  .peaks = describe_peaks(process),
                                  .checkpoint = choose_for_rss(explanation, process)};
    words.rss = words.checkpoint ? describe_rss(process, words.checkpoint) : NULL;
    if (!process_was_cut_short(process))
        return words;
    words.live_at_end = describe_live_at_end(process);
    ARRAY_EACH (holder, &explanation->last_holders)
        if (holder->process == process && !process->no_stacks)
            array_push(&words.last_holders, describe_last_holder(run, holder));
    return words;
}

void summary_words_free(struct summary_words *words)
{
    free(words->title);
    free(words->live_at_end);
    word_list_free(&words->last_holders);
    free(words->peaks);
    free(words->rss);
}

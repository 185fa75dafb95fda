#include "output/words.h"
#include "output/chain_words.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

enum {
    COMMAND_COLUMNS_MAX = 200,
    THREADS_MAX = 8
};

char *describe_hits_outside_heap(const struct run *run, const struct hit_group *group)
{
    AUTO_FREE char *holder = describe_holder(run, &group->holder);
    return format_string("%s in %s", human_many(group->hits, "hit").text,
                         group->place == PLACE_RESIDUE
                             ? "residue: memory that was given up, but not overwritten"
                             : holder);
}

char *describe_sentinel(const struct sentinel *sentinel, struct amount holding, const char *root)
{
    AUTO_FREE char *under = root ? format_string(" under root \"%s\"", root) : NULL;
    if (holding.blocks)
        return format_string("sentinel \"%s\" is held by %s%s", sentinel->name,
                             describe_amount(holding).text, under ?: "");
    return format_string("sentinel \"%s\" is %s%s", sentinel->name,
                         !root && sentinel_held(sentinel) ? "held outside the heap" : "not held",
                         under ?: "");
}

char *describe_erased_hits(const struct sentinel *sentinel)
{
    return sentinel->erased
               ? format_string("%s in residue earlier, until the shim zeroed a new block there",
                               human_many(sentinel->erased, "hit").text)
               : NULL;
}

char *describe_leaks(const struct checkpoint *checkpoint)
{
    const struct leaks *leaks = &checkpoint->lost;
    if (!leaks->direct.blocks)
        return format_string("%s",
                             checkpoint->judges_leaks ? "there is no leak" : "no block is lost");
    return format_string(
        "%s %s%s: %s directly, and %s through those", describe_amount(leaks_total(leaks)).text,
        checkpoint->judges_leaks ? "leaked" : "lost",
        checkpoint_in_doubt(checkpoint) ? " (doubtful)" : "", human_bytes(leaks->direct.bytes).text,
        human_bytes(leaks->indirect.bytes).text);
}

word_list describe_blind_spots(const struct process *process, const struct checkpoint *checkpoint)
{
    word_list texts = {0};
    AUTO_FREE char *name = describe_checkpoint(process, checkpoint);
    if (checkpoint->error == SCAN_DROPPED)
        array_push(&texts, format_string("checkpoint %s has only its totals: %s", name,
                                         checkpoint_error(checkpoint)));
    else if (checkpoint->error)
        array_push(&texts,
                   format_string("checkpoint %s failed: %s", name, checkpoint_error(checkpoint)));
    size_t running = 0;
    ARRAY_EACH (thread, &checkpoint->threads)
        if (!thread->stopped && running++ < THREADS_MAX)
            array_push(&texts, format_string("checkpoint %s could not stop thread \"%s\" (%u), so "
                                             "its registers are unknown",
                                             name, thread->name, thread->tid));
    if (running > THREADS_MAX)
        array_push(&texts, format_string("nor could it stop %s",
                                         human_many(running - THREADS_MAX, "more thread").text));
    if (checkpoint->unsure_of_stacks)
        array_push(&texts, format_string("checkpoint %s could not tell which part of a thread's "
                                         "stack is dead",
                                         name));
    if (checkpoint->unread_bytes)
        array_push(&texts,
                   format_string("checkpoint %s could not read %s, of which %s is in live blocks",
                                 name, human_bytes(checkpoint->unread_bytes).text,
                                 human_bytes(checkpoint->unread_live_bytes).text));
    return texts;
}

static void add_count(char **list, uint64_t count, const char *what)
{
    AUTO_FREE char *before = count ? *list : NULL;
    if (count)
        *list =
            format_string("%s%s%s", before ?: "", before ? ", " : "", human_many(count, what).text);
}

word_list describe_dropped(const struct run *run)
{
    const struct dropped *dropped = &run->dropped;
    word_list texts = {0};
    if (!dropped->max_bytes)
        return texts;
    array_push(&texts,
               format_string("--max-size %s dropped the events of the first %s, of %s, with %s",
                             human_bytes(dropped->max_bytes).text,
                             human_time(run_time(run, dropped->stamp)).text,
                             human_time(run_duration(run)).text,
                             human_many(dropped->allocations, "allocation").text));
    uint64_t phases = 0, threads = 0, checkpoints = 0, images = 0;
    ARRAY_EACH (process, &run->processes) {
        ARRAY_EACH (phase, &(*process)->phases)
            phases += phase->merged.count;
        threads += (*process)->dropped_threads;
        checkpoints += (*process)->dropped_checkpoints;
    }
    ARRAY_EACH (program, &dropped->programs)
        images += program->images;
    AUTO_FREE char *list = NULL;
    add_count(&list, phases, "phase occurrence");
    add_count(&list, threads, "ended thread");
    add_count(&list, checkpoints, "checkpoint");
    add_count(&list, images, "ended process image");
    if (list)
        array_push(&texts, format_string("the trace has only sums or counts of %s", list));
    return texts;
}

char *describe_late_start(const struct run *run)
{
    const struct process *first = run->processes.count ? run->processes.items[0] : NULL;
    if (!first || !process_was_attached(first))
        return NULL;
    return format_string("heapsake attached to %s while it ran, so the heap's figures are only of "
                         "what it allocated in the next %s",
                         process_name(first), human_time(run_duration(run)).text);
}

char *describe_sampling(const struct process *process)
{
    if (!process->sample_bytes)
        return NULL;
    return format_string("The heap's figures are estimates, from one sample in every %s allocated",
                         human_bytes(process->sample_bytes).text);
}

char *describe_command(const struct process *process)
{
    ARRAY(char) line = {0};
    ARRAY_EACH (word, &process->command) {
        array_append(&line, " ", line.count > 0);
        array_append(&line, *word, strlen(*word));
    }
    array_push(&line, '\0');
    char *text = text_for_terminal(*line.items ? line.items : "?", COMMAND_COLUMNS_MAX);
    array_free(&line);
    return text;
}

char *describe_ending(const struct process *process)
{
    if (process->oom_killed)
        return format_string("killed by the OOM killer");
    if (process->signal)
        return format_string("killed by signal %d", process->signal);
    if (process->end.ending == ENDING_EXIT)
        return format_string("exit status %d", process->end.exit_status);
    if (process->end.ending == ENDING_EXEC)
        return format_string("became %s", basename(process->exec.program ?: "another program"));
    if (process->end.ending == ENDING_DETACH)
        return format_string("detached");
    if (process->end.fate == FATE_RUNNING)
        return format_string("still running");
    if (!process->end.recorded)
        return format_string("the trace does not say how it ended");
    return format_string(process->meant_to_die ? "died, as it was meant to" : "did not exit");
}

char *describe_checkpoint(const struct process *process, const struct checkpoint *checkpoint)
{
    bool repeated = checkpoint->occurrence > 1;
    for (const struct checkpoint *later = array_last(&process->checkpoints);
         !repeated && later > checkpoint; later--)
        repeated = later->name == checkpoint->name;
    return repeated ? format_string("%s#%u", checkpoint->name, checkpoint->occurrence)
                    : format_string("%s", checkpoint->name);
}

char *describe_mark(const struct process *process, const struct mark *mark)
{
    return marks_last_of_name(&process->marks, mark)->occurrence > 1
               ? format_string("%s#%u", mark->name, mark->occurrence)
               : format_string("%s", mark->name);
}

struct words describe_amount(struct amount amount)
{
    struct words words;
    snprintf(words.text, sizeof words.text, "%.16s in %.40s", human_bytes(amount.bytes).text,
             human_many(amount.blocks, "block").text);
    return words;
}

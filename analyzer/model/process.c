#include "model/process.h"

#include "base/text.h"
#include "format/path_pattern.h"

const char *process_name(const struct process *process)
{
    return process->command.count ? basename(process->command.items[0]) : "?";
}

bool process_matches(const struct process *process, const char *wanted)
{
    if (!wanted)
        return true;
    AUTO_FREE char *pid = format_string("%u", process->facts.pid);
    AUTO_FREE char *image = format_string("%s#%u", pid, process->image_number);
    return strcmp(wanted, pid) == 0 || strcmp(wanted, image) == 0 ||
           strcmp(wanted, process_name(process)) == 0 ||
           (process->command.count && strcmp(wanted, process->command.items[0]) == 0);
}

uint64_t process_paused_ns(const struct process *process)
{
    uint64_t paused_ns = 0;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        paused_ns += checkpoint->pause_ns;
    return paused_ns;
}

const struct checkpoint *process_leak_checkpoint(const struct process *process)
{
    for (size_t i = process->checkpoints.count; i--;)
        if (process->checkpoints.items[i].judges_leaks)
            return &process->checkpoints.items[i];
    return NULL;
}

const struct checkpoint *process_last_checkpoint(const struct process *process)
{
    const struct checkpoint *last = NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        last = checkpoint->error || (last && last->at_exit) ? last : checkpoint;
    return last;
}

const struct phase *process_case(const struct process *process, uint32_t number)
{
    const struct phase *phase = process_phase(process, number);
    while (phase && !phase->is_case)
        phase = process_phase(process, phase->parent);
    return phase;
}

const char *process_case_of(const struct process *process, uint32_t number)
{
    const struct phase *phase = process_case(process, number);
    return phase ? phase->path : NULL;
}

void process_sum_nested(const struct process *process, uint64_t *by_number)
{
    for (size_t number = process->phases.count; number; number--)
        by_number[process_phase(process, number)->parent] += by_number[number];
}

/* A program may free everything as it ends, so a checkpoint from before then is better. */
static int resident_rank(const struct checkpoint *checkpoint)
{
    return resident_excess_bytes(&checkpoint->resident) < RESIDENT_NOTABLE_BYTES ? 0
           : checkpoint_is_final(checkpoint)                                     ? 1
                                                                                 : 2;
}

const struct checkpoint *process_resident_checkpoint(const struct process *process,
                                                     const char *wanted)
{
    const struct checkpoint *chosen = NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        if (!checkpoint->resident.total_bytes ||
            (wanted && !checkpoint_matches(checkpoint, wanted)))
            continue;
        if (!chosen || process_was_cut_short(process) ||
            (COMPARE(resident_rank(checkpoint), resident_rank(chosen))
                 ?: COMPARE(resident_excess_bytes(&checkpoint->resident),
                            resident_excess_bytes(&chosen->resident))) >= 0)
            chosen = checkpoint;
    }
    return chosen;
}

const struct owner *process_owner(const struct process *process, const char *name)
{
    ARRAY_EACH (owner, &process->owners)
        if (strcmp(owner->name, name) == 0)
            return owner;
    return NULL;
}

bool label_is_of_path(const struct label *label)
{
    return starts_with(label->key, PATH_LABEL_PREFIX);
}

bool process_uses_api(const struct process *process)
{
    ARRAY_EACH (checkpoint, &process->checkpoints)
        if (!checkpoint->automatic)
            return true;
    for (size_t i = 1; i < process->owners.count; i++)
        if (!process->owners.items[i].is_derived)
            return true;
    ARRAY_EACH (label, &process->labels)
        if (!label_is_of_path(label))
            return true;
    return process->phases.count;
}

/* What a child inherited was allocated by its parent. */
static uint64_t own_peak(const struct process *process)
{
    return process->totals.peak_bytes - process->totals.inherited_bytes;
}

static bool is_wrapper(const struct process *process)
{
    enum {
        WRAPPER_BYTES_MAX = 1 << 20
    };
    return process->end.ending == ENDING_EXEC && own_peak(process) <= WRAPPER_BYTES_MAX;
}

int process_compare_interest(const struct process *a, const struct process *b)
{
    return COMPARE(b->oom_killed, a->oom_killed) ?: COMPARE(is_wrapper(a), is_wrapper(b))
               ?: COMPARE(process_uses_api(b), process_uses_api(a))
               ?: COMPARE(own_peak(b), own_peak(a))
               ?: COMPARE(a->facts.start_stamp, b->facts.start_stamp);
}

int processes_by_interest(const void *first, const void *second)
{
    return process_compare_interest(*(const struct process *const *)first,
                                    *(const struct process *const *)second);
}

const struct checkpoint *process_fullest_checkpoint(const struct process *process,
                                                    const char *wanted)
{
    const struct checkpoint *fullest = NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        if (!checkpoint->error && (!wanted || checkpoint_matches(checkpoint, wanted)) &&
            (!fullest || checkpoint->live.bytes >= fullest->live.bytes))
            fullest = checkpoint;
    return fullest;
}

void process_each_name(const struct process *process, name_callback *visit, void *context)
{
    visit(context, NAME_OF_PROCESS, process_name(process), process);
    ARRAY_EACH (phase, &process->phases)
        visit(context, NAME_OF_PHASE, phase->path, phase);
    ARRAY_EACH (owner, &process->owners)
        visit(context, NAME_OF_OWNER, owner->name, owner);
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        visit(context, NAME_OF_CHECKPOINT, checkpoint->name, checkpoint);
        ARRAY_EACH (sentinel, &checkpoint->sentinels)
            visit(context, NAME_OF_SENTINEL, sentinel->name, sentinel);
        ARRAY_EACH (root, &checkpoint->roots)
            visit(context, NAME_OF_ROOT, root->total.name, root);
    }
}

void process_shed(struct process *process)
{
    ARRAY_EACH (phase, &process->phases) {
        array_free(&phase->owners);
        array_free(&phase->counters);
    }
    ARRAY_EACH (checkpoint, &process->checkpoints)
        checkpoint_free(checkpoint);
    array_free(&process->labels);
    array_free(&process->sentinels);
    array_free(&process->warnings);
    array_free(&process->timeline.intervals);
    array_free(&process->owners);
    array_free(&process->owner_rules);
    array_free(&process->suppressions);
    array_free(&process->sites);
    array_free(&process->mapping_sites);
    array_free(&process->file_mapping_sites);
    array_free(&process->unjoined_sites);
    array_free(&process->phases);
    array_free(&process->counters);
    array_free(&process->owner_steps);
    array_free(&process->counter_steps);
    array_free(&process->threads);
    array_free(&process->checkpoints);
    marks_free(&process->marks);
}

void process_free(struct process *process)
{
    process_shed(process);
    array_free(&process->command);
    array_free(&process->children);
    free(process);
}

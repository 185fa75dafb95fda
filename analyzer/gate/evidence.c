/* Finds the missing evidence that keeps a rule from having a verdict. */
#include "base/spelling.h"
#include "base/units.h"
#include "gate/rule_check.h"

bool rule_covers(const struct rule *rule, const char *process, const struct process *candidate)
{
    return process_matches(candidate, process) && process_matches(candidate, rule->process);
}

static bool is_singled_out(const struct judgement *judgement, const char *wanted,
                           const struct process *process)
{
    ARRAY_EACH (rule, &judgement->policy->rules)
        if ((wanted || rule->process) && rule_covers(rule, wanted, process))
            return true;
    return false;
}

bool outlives_parent(const struct judgement *judgement, const struct process *process)
{
    uint32_t number = map_get(&judgement->last_by_pid, process->facts.parent_pid);
    const struct process *parent = number ? judgement->run->processes.items[number - 1] : NULL;
    const struct checkpoint *exit = parent ? process_leak_checkpoint(parent) : NULL;
    return parent && (exit ? exit->stamp : parent->last_stamp) < process->last_stamp;
}

/* Only the command's own process, or a program that the rules name, must exit with 0. Any other
 * status is for the parent to judge, as a shell does grep's. That includes forked children. */
static void examine_status(struct judgement *judgement, const char *wanted,
                           const struct process *process)
{
    const struct image_facts *facts = &process->facts;
    if (process->end.ending != ENDING_EXIT || !process->end.exit_status ||
        (process->meant_to_die && !process->is_commands_own))
        return;
    const char *failure =
        judgement_text(judgement, "%s (pid %u) failed, with exit status %d", process_name(process),
                       facts->pid, process->end.exit_status);
    if (process->is_commands_own ||
        (!(facts->flags & IMAGE_FORKED) && is_singled_out(judgement, wanted, process)))
        array_push(&judgement->missing, failure);
    else if (process_uses_api(process))
        judgement_warn(judgement, "%s", failure);
}

void evidence_examine(struct judgement *judgement, const char *process)
{
    const struct run *run = judgement->run;
    ARRAY_EACH (gap, &run->gaps)
        array_push(&judgement->missing,
                   judgement_text(judgement, "the trace is incomplete: %s", *gap));
    size_t killed = run->dropped.killed_images * judgement->policy->allow_killed_children;
    for (size_t number = 1; number <= run->processes.count; number++) {
        const struct process *each = run->processes.items[number - 1];
        *map_slot(&judgement->last_by_pid, each->facts.pid) = number;
        examine_status(judgement, process, each);
        killed += each->death_is_excused && !each->meant_to_die;
    }
    if (killed)
        judgement_warn(judgement,
                       "%s crashed or %s killed, which is allowed; what %s did until then counts",
                       human_many(killed, "child process").text, killed == 1 ? "was" : "were",
                       killed == 1 ? "it" : "they");
}

/* Whether a user's --process could mean one of these images. Their pids are not known. */
static bool could_match(const struct run *run, const struct dropped_program *program,
                        const char *wanted)
{
    uint64_t pid;
    if (wanted && parse_count(wanted, &pid))
        return pid != run->launched_pid;
    return !wanted || !program->path || strcmp(wanted, program->path) == 0 ||
           strcmp(wanted, basename(program->path)) == 0;
}

const char *evidence_dropped(struct judgement *judgement, const struct rule *rule,
                             const char *process)
{
    const struct run *run = judgement->run;
    ARRAY_EACH (program, &run->dropped.programs)
        if (could_match(run, program, process) && could_match(run, program, rule->process))
            return judgement_text(judgement,
                                  "--max-size dropped %s of %s; --process can leave them out",
                                  human_many(program->images, "ended image").text,
                                  program->path ? basename(program->path) : "various programs");
    ARRAY_EACH (each, &run->processes) {
        if (!rule_covers(rule, process, *each))
            continue;
        if (rule->phase && array_find(&(*each)->phases, merged.is_mixed, true))
            return "--max-size merged phases of different names, as there were too many";
        if (rule->checkpoint && (*each)->dropped_checkpoints &&
            strcmp(rule->checkpoint, EXIT_CHECKPOINT) != 0)
            return judgement_text(judgement, "--max-size dropped %s",
                                  human_many((*each)->dropped_checkpoints, "checkpoint").text);
    }
    return NULL;
}

/* Whether the rule asks only about what happened in a phase, or what a scan found. */
static bool is_local(const struct rule *rule)
{
    const struct figure *figure = rule->figure;
    if (rule->sentinel || rule->kind == RULE_OCCURS)
        return true;
    return rule->phase && figure &&
           (figure->counted == COUNTS_ALLOCATED || figure->counted == COUNTS_RETAINED ||
            figure->is_reading);
}

const char *evidence_began_late(const struct rule_check *check, enum verdict verdict)
{
    if (!process_was_attached(check->process))
        return NULL;
    if (verdict == VERDICT_BROKEN && check->process->totals.missed_frees)
        return "the process freed blocks in a way that an attach does not see";
    return is_local(check->rule) ? NULL
                                 : "the rule needs the whole run, and the trace began at an attach";
}

/* A name that a rule uses, and whether it occurs anywhere in the trace. */
struct sought {
    const char *what;
    struct spelling spelling;
    bool found;
};

static void offer(struct sought *sought, const char *name, bool matches)
{
    if (!sought->spelling.word || sought->found)
        return;
    sought->found = matches || strcmp(name, sought->spelling.word) == 0;
    spelling_offer(&sought->spelling, name);
}

struct seeking {
    const struct rule *rule;
    struct sought *sought; /* by name_kind */
};

static void offer_name(void *context, enum name_kind kind, const char *name, const void *named)
{
    const struct seeking *seeking = context;
    const struct rule *rule = seeking->rule;
    offer(&seeking->sought[kind], name,
          (kind == NAME_OF_PHASE && rule->phase && rule_names_phase(rule, named)) ||
              (kind == NAME_OF_CHECKPOINT && rule->checkpoint &&
               checkpoint_matches(named, rule->checkpoint)));
}

const char *evidence_explain_absence(struct judgement *judgement, const struct rule *rule,
                                     const char *process)
{
    const char *named = rule->process ?: process;
    struct sought sought[NAME_KINDS] = {{"process", .spelling.word = named},
                                        {"phase", .spelling.word = rule->phase},
                                        {"owner", .spelling.word = rule->owner},
                                        {"checkpoint", .spelling.word = rule->checkpoint},
                                        {"sentinel", .spelling.word = rule->sentinel},
                                        {"root", .spelling.word = rule->root}};
    bool scanned = false, sampled = false, any = false, abrupt = false, detached = false;
    ARRAY_EACH (each, &judgement->run->processes) {
        bool covered = rule_covers(rule, process, *each);
        offer(&sought[NAME_OF_PROCESS], process_name(*each), covered);
        if (covered)
            process_each_name(*each, offer_name, &(struct seeking){rule, sought});
        const struct checkpoint *exit = process_leak_checkpoint(*each);
        any |= covered;
        detached |= covered && (*each)->end.ending == ENDING_DETACH;
        abrupt |= covered && exit && exit->abrupt;
        sampled |= covered && (*each)->sample_bytes;
        scanned |= covered && (*each)->scanning;
    }
    if (!judgement->run->processes.count)
        return "no process is in the trace";
    if (!any && process && rule->process && sought[NAME_OF_PROCESS].found)
        return judgement_text(judgement, "--process %s leaves out the rule's own process", process);
    bool needs_scan = rule->checkpoint || rule_counts_leaks(rule);
    if (needs_scan && detached &&
        (rule_counts_leaks(rule) || strcmp(rule->checkpoint, EXIT_CHECKPOINT) == 0))
        return "the rule needs the whole run, and the process was attached to and let go";
    if (needs_scan && sampled)
        return "a sampled trace has no scan: record it without --sample";
    if (any && needs_scan && !scanned)
        return "the trace has no scan: record it with --scan";
    for (size_t i = 0; i < NAME_KINDS; i++)
        if (sought[i].spelling.word && !sought[i].found)
            return judgement_text(judgement, "%s has no %s \"%s\"%s",
                                  any && named ? named : "the trace", sought[i].what,
                                  sought[i].spelling.word,
                                  spelling_hint(&sought[i].spelling, "").text);
    if (rule->checkpoint && abrupt && strcmp(rule->checkpoint, EXIT_CHECKPOINT) == 0)
        return "the rule skips the checkpoint of a process if it ended in _exit, and has no other";
    if (rule->figure && rule->figure->counted == COUNTS_EACH_ITERATION)
        return "the phase has no iterations: it is no benchmark, or was skipped";
    if (rule->phase && rule_counts_leaks(rule))
        return "no process that has the phase was scanned at exit";
    if (rule->kind == RULE_GROWTH || rule->warmup)
        return "the phase does not occur often enough";
    return rule->checkpoint ? "no one checkpoint has all that the rule names"
                            : "no one process has all that the rule names";
}

/* The rules about what a checkpoint found. */
#include "gate/trial.h"

static const char *unread_doubt(const struct trial *trial, const struct checkpoint *checkpoint)
{
    const struct rule *rule = trial->rule;
    bool beyond_blocks = !rule->root && rule->places & ~(1U << PLACE_LIVE);
    uint64_t bytes =
        checkpoint->unread_live_bytes ?: (beyond_blocks ? checkpoint->sealed_bytes : 0);
    if (!bytes || trial->judgement->policy->allow_unread)
        return NULL;
    return judgement_text(
        trial->judgement, "the checkpoint could not read %s of %s; --allow-unread accepts that",
        human_bytes(bytes).text,
        checkpoint->unread_live_bytes ? "live blocks" : "the program's own mappings");
}

static bool was_ever_seen(const struct run *run, const char *name)
{
    ARRAY_EACH (process, &run->processes) {
        ARRAY_EACH (checkpoint, &(*process)->checkpoints) {
            const struct sentinel *sentinel = checkpoint_sentinel(checkpoint, name);
            if (sentinel && sentinel_held(sentinel) + sentinel->hits[PLACE_RESIDUE])
                return true;
        }
    }
    return false;
}

static void try_sentinel(const struct trial *trial, struct observation seen,
                         const struct root *root)
{
    const struct rule *rule = trial->rule;
    struct judgement *judgement = trial->judgement;
    if (root)
        seen.value = (int64_t)seen.sentinel->roots.items[root - seen.checkpoint->roots.items].hits;
    for (enum place place = 0; place < PLACES && !root; place++)
        seen.value += rule->places >> place & 1 ? (int64_t)seen.sentinel->hits[place] : 0;
    seen.verdict = compare_with_limit(rule, seen.value);
    seen.doubt = seen.value ? NULL : unread_doubt(trial, seen.checkpoint);

    if (rule->kind == RULE_ABSENT && !trial->finding->observations &&
        !was_ever_seen(judgement->run, rule->sentinel))
        judgement_warn(
            judgement,
            judgement_text(judgement,
                           "no checkpoint ever saw the sentinel %s, so its bytes may be wrong; "
                           "a rule that it is present somewhere would prove them",
                           rule->sentinel));
    if (rule->kind == RULE_ABSENT && root && seen.sentinel->hits[PLACE_MAPPING])
        judgement_warn(
            judgement,
            judgement_text(judgement,
                           "at checkpoint %s the sentinel %s is in a mapping, and a root "
                           "leads only to blocks",
                           seen.checkpoint->name, rule->sentinel));
    trial_observe(trial, seen);
}

/* Whether a pointer that was not seen could take blocks out of the figure. */
static bool could_be_held_unseen(const struct rule *rule)
{
    return strstr(rule->figure->name, "unreachable") || strstr(rule->figure->name, "exclusive");
}

static void try_figure(const struct trial *trial, struct observation seen, const struct root *root)
{
    static const struct root_share no_share;
    const struct rule *rule = trial->rule;
    const struct owner *owner = rule->owner ? owner_named(trial->process, rule->owner) : NULL;
    if (rule->owner && !owner)
        return;
    const void *subject = seen.checkpoint;
    if (root)
        subject = owner ? array_find(&root->owners, name, owner->name) ?: &no_share : &root->total;
    seen.value = (int64_t)MIN(figure_value(rule->figure, trial->process, subject), INT64_MAX);
    seen.verdict = compare_with_limit(rule, seen.value);

    /* Pointers that were not seen may add to what a root reaches. */
    bool could_be_more = (seen.verdict == VERDICT_HOLDS) == (rule->kind == RULE_AT_MOST);
    if (root && could_be_more)
        seen.doubt = unread_doubt(trial, seen.checkpoint);
    else if (!could_be_more && could_be_held_unseen(rule) && checkpoint_in_doubt(seen.checkpoint))
        seen.doubt = "the figure is doubtful: the checkpoint did not see every pointer";
    trial_observe(trial, seen);
}

static void warn_of_blind_spots(const struct trial *trial, const struct checkpoint *checkpoint)
{
    struct judgement *judgement = trial->judgement;
    ARRAY_EACH (thread, &checkpoint->threads)
        if (!thread->stopped)
            judgement_warn(judgement,
                           judgement_text(judgement,
                                          "checkpoint %s could not stop thread \"%s\" (%u), so its "
                                          "registers are unknown",
                                          checkpoint->name, thread->name, thread->tid));
    if (trial->rule->kind == RULE_ABSENT && checkpoint->unread_bytes)
        judgement_warn(judgement,
                       judgement_text(judgement, "checkpoint %s could not read %s of memory",
                                      checkpoint->name,
                                      human_bytes(checkpoint->unread_bytes).text));
}

/* Only a limit of 0 shows that the root is meant to be gone. */
static void warn_of_lapse(const struct trial *trial, const struct checkpoint *checkpoint)
{
    const struct rule *rule = trial->rule;
    if (rule->kind != RULE_AT_MOST || rule->limit)
        judgement_warn(trial->judgement,
                       judgement_text(trial->judgement,
                                      "at checkpoint %s the root %s names no live block, so it "
                                      "reaches nothing",
                                      checkpoint->name, rule->root));
}

/* False if it lacks the root or the sentinel. */
static bool try_checkpoint(const struct trial *trial, const struct checkpoint *checkpoint)
{
    const struct rule *rule = trial->rule;
    const struct root *root = rule->root ? checkpoint_root(checkpoint, rule->root) : NULL;
    struct observation seen = {
        .checkpoint = checkpoint,
        .sentinel = rule->sentinel ? checkpoint_sentinel(checkpoint, rule->sentinel) : NULL};
    if ((rule->root && !root) || (rule->sentinel && !seen.sentinel))
        return false;
    warn_of_blind_spots(trial, checkpoint);
    if (root && root->lapsed)
        warn_of_lapse(trial, checkpoint);
    if (checkpoint->error) {
        seen.doubt = judgement_text(trial->judgement, "the checkpoint failed: %s",
                                    checkpoint_error(checkpoint));
        trial_observe(trial, seen);
    } else if (rule->kind == RULE_LEAKS) {
        try_leaks(trial, seen);
    } else {
        (seen.sentinel ? try_sentinel : try_figure)(trial, seen, root);
    }
    return true;
}

static const char *why_no_exit_checkpoint(const struct process *process)
{
    if (!process->scanning)
        return "scanning was off";
    return process->end.ending == ENDING_EXEC ? "it became another program"
           : process->complete                ? "it ended in _exit"
                                              : "it did not exit";
}

void try_scans(const struct trial *trial)
{
    const struct process *process = trial->process;
    bool at_exit = strcmp(trial->rule->checkpoint, EXIT_CHECKPOINT) == 0;
    size_t tried = 0, skipped = 0;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        if (trial->rule->kind == RULE_LEAKS
                ? checkpoint->at_exit
                : checkpoint_matches(checkpoint, trial->rule->checkpoint))
            ++*(try_checkpoint(trial, checkpoint) ? &tried : &skipped);
    if (tried && skipped) {
        AUTO_FREE char *rule = rule_describe(trial->rule);
        judgement_warn(trial->judgement,
                       judgement_text(trial->judgement,
                                      "the rule \"%s\" skips %s of the checkpoint, from before its "
                                      "sentinel or root was named",
                                      rule, human_many(skipped, "occurrence").text));
    }
    if (at_exit && !process_exit_checkpoint(process))
        judgement_warn(
            trial->judgement,
            judgement_text(trial->judgement,
                           "rules about exit skip an image of %s, which has no such checkpoint: %s",
                           process_name(process), why_no_exit_checkpoint(process)));
}

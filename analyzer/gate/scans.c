/* The rules about what a checkpoint found. */
#include <assert.h>

#include "base/text.h"
#include "gate/rule_check.h"

static const char *unread_doubt(const struct rule_check *check, const struct checkpoint *checkpoint)
{
    const struct rule *rule = check->rule;
    bool beyond_blocks = !rule->root && rule->places & ~(1U << PLACE_LIVE);
    uint64_t bytes =
        checkpoint->unread_live_bytes ?: (beyond_blocks ? checkpoint->sealed_bytes : 0);
    if (!bytes || check->judgement->policy->allow_unread)
        return NULL;
    return judgement_text(
        check->judgement, "the checkpoint could not read %s of %s; --allow-unread accepts that",
        human_bytes(bytes).text,
        checkpoint->unread_live_bytes ? "live blocks" : "the program's own mappings");
}

const char *doubt_of_loss(const struct rule_check *check, const struct checkpoint *checkpoint)
{
    if (checkpoint->unstopped_threads)
        return "what looks lost is doubtful: a thread could not be stopped";
    if (check->process->untraced_bytes || check->process->had_other_namespace)
        return "what looks lost is doubtful: a block that is not traced may hold it";
    if (checkpoint_left_data_unread(checkpoint) && !check->judgement->policy->allow_unread)
        return "what looks lost is doubtful: part of a live block or a mapping could not be read; "
               "--allow-unread accepts that";
    return NULL;
}

static bool was_ever_seen(const struct run *run, const char *name)
{
    ARRAY_EACH (process, &run->processes) {
        ARRAY_EACH (checkpoint, &(*process)->checkpoints) {
            const struct sentinel *sentinel = checkpoint_sentinel(checkpoint, name);
            if (sentinel && sentinel_held(sentinel) + sentinel_left_behind(sentinel))
                return true;
        }
    }
    return false;
}

/* After an attach, a hit that counts as in a mapping may as well be live, or residue. */
static bool depends_on_earlier_memory(const struct rule_check *check,
                                      const struct observation *seen)
{
    const unsigned possible = 1 << PLACE_LIVE | 1 << PLACE_MAPPING | 1 << PLACE_RESIDUE;
    const struct rule *rule = check->rule;
    unsigned counted = rule->places & possible;
    int64_t hits = (int64_t)seen->sentinel->hits[PLACE_MAPPING];
    int64_t otherwise = seen->value + (rule->places & 1 << PLACE_MAPPING ? -hits : hits);
    return process_was_attached(check->process) && counted && counted != possible &&
           compare_with_limit(rule, otherwise) != seen->verdict;
}

/* Gives a reason if the verdict could change with hits that were erased, or that were misplaced. */
static const char *doubt_of_hits(const struct rule_check *check, const struct observation *seen)
{
    const struct rule *rule = check->rule;
    const struct sentinel *sentinel = seen->sentinel;
    if (depends_on_earlier_memory(check, seen))
        return "the sentinel is in memory from before the attach, which may be in use or free";
    if (rule->places & 1 << PLACE_RESIDUE)
        return compare_with_limit(rule, (int64_t)MIN(seen->value + sentinel->erased, INT64_MAX)) ==
                       seen->verdict
                   ? NULL
                   : judgement_text(
                         check->judgement,
                         "the sentinel was left in freed memory, and the shim erased %s there "
                         "when it zeroed new blocks",
                         human_many(sentinel->erased, "hit").text);
    int64_t unsure = rule->places & 1 << PLACE_MAPPING && seen->checkpoint->unsure_of_stacks
                         ? (int64_t)sentinel->hits[PLACE_MAPPING]
                         : 0;
    return compare_with_limit(rule, seen->value - unsure) == seen->verdict
               ? NULL
               : "the hits may be in a thread's dead stack, which the checkpoint could not tell";
}

static void check_sentinel(const struct rule_check *check, struct observation seen,
                           const struct root *root)
{
    const struct rule *rule = check->rule;
    struct judgement *judgement = check->judgement;
    if (root)
        seen.value = (int64_t)seen.sentinel->roots.items[root - seen.checkpoint->roots.items].hits;
    for (enum place place = 0; place < PLACES && !root; place++)
        seen.value += rule->places >> place & 1 ? (int64_t)seen.sentinel->hits[place] : 0;
    seen.verdict = compare_with_limit(rule, seen.value);
    seen.doubt = seen.value ? NULL : unread_doubt(check, seen.checkpoint);
    if (!seen.doubt && !root)
        seen.doubt = doubt_of_hits(check, &seen);

    if (rule->kind == RULE_ABSENT && !check->finding->observations &&
        !was_ever_seen(judgement->run, rule->sentinel))
        judgement_warn(judgement,
                       "no checkpoint ever saw the sentinel %s, so its bytes may be wrong; "
                       "a rule that it is present somewhere would prove them",
                       rule->sentinel);
    if (rule->kind == RULE_ABSENT && root && seen.sentinel->hits[PLACE_MAPPING])
        judgement_warn(judgement,
                       "at checkpoint %s the sentinel %s is in a mapping, and a root "
                       "leads only to blocks",
                       seen.checkpoint->name, rule->sentinel);
    check_observe(check, seen);
}

/* Whether a pointer that the scan missed could make the figure smaller. */
static bool could_be_held_unseen(const struct rule *rule)
{
    return strstr(rule->figure->name, "unreachable") || strstr(rule->figure->name, "exclusive");
}

static void check_figure(const struct rule_check *check, struct observation seen,
                         const struct root *root)
{
    static const struct root_share no_share;
    const struct rule *rule = check->rule;
    assert(rule->figure && !rule->root == !root);
    const struct owner *owner = rule->owner ? process_owner(check->process, rule->owner) : NULL;
    if (rule->owner && !owner)
        return;
    const void *subject = seen.checkpoint;
    if (root)
        subject = owner ? array_find(&root->owners, name, owner->name) ?: &no_share : &root->total;
    seen.value = (int64_t)MIN(figure_value(rule->figure, check->process, subject), INT64_MAX);
    seen.verdict = compare_with_limit(rule, seen.value);

    /* Pointers that were not seen may add to what a root reaches. */
    bool could_be_more = (seen.verdict == VERDICT_HOLDS) == (rule->kind == RULE_AT_MOST);
    if (root && could_be_more)
        seen.doubt = unread_doubt(check, seen.checkpoint);
    else if (!could_be_more && could_be_held_unseen(rule) && doubt_of_loss(check, seen.checkpoint))
        seen.doubt = "the figure is doubtful: the checkpoint did not see every pointer";
    check_observe(check, seen);
}

static void warn_of_blind_spots(const struct rule_check *check, const struct checkpoint *checkpoint)
{
    struct judgement *judgement = check->judgement;
    ARRAY_EACH (thread, &checkpoint->threads)
        if (!thread->stopped)
            judgement_warn(judgement,
                           "checkpoint %s could not stop thread \"%s\" (%u), so its "
                           "registers are unknown",
                           checkpoint->name, thread->name, thread->tid);
    if (check->rule->kind == RULE_ABSENT && checkpoint->unread_bytes)
        judgement_warn(judgement, "checkpoint %s could not read %s of memory", checkpoint->name,
                       human_bytes(checkpoint->unread_bytes).text);
}

/* False if the checkpoint lacks the rule's root or sentinel. */
static bool check_checkpoint(const struct rule_check *check, const struct checkpoint *checkpoint)
{
    const struct rule *rule = check->rule;
    const struct root *root = rule->root ? checkpoint_root(checkpoint, rule->root) : NULL;
    struct observation seen = {
        .checkpoint = checkpoint,
        .sentinel = rule->sentinel ? checkpoint_sentinel(checkpoint, rule->sentinel) : NULL};
    if ((rule->root && !root) || (rule->sentinel && !seen.sentinel))
        return false;
    warn_of_blind_spots(check, checkpoint);
    /* The root's block was freed. A limit of 0 shows that this is expected. */
    if (root && root->lapsed && (rule->kind != RULE_AT_MOST || rule->limit))
        judgement_warn(check->judgement,
                       "at checkpoint %s the root %s names no live block, so it reaches nothing",
                       checkpoint->name, rule->root);
    if (checkpoint->error) {
        seen.doubt =
            judgement_text(check->judgement, "the checkpoint %s: %s",
                           checkpoint->error == SCAN_DROPPED ? "has only its totals" : "failed",
                           checkpoint_error(checkpoint));
        check_observe(check, seen);
    } else if (rule->kind == RULE_LEAKS) {
        check_leaks(check, seen);
    } else {
        (seen.sentinel ? check_sentinel : check_figure)(check, seen, root);
    }
    return true;
}

static const char *why_no_exit_checkpoint(const struct process *process)
{
    if (process->end.ending == ENDING_DETACH)
        return "it was attached to, and let go before it ended";
    if (process->sample_bytes)
        return "its blocks were sampled";
    if (!process->scanning)
        return "scanning was off";
    if (process->exited_unseen)
        return "it ended by a bare system call";
    return process->end.ending == ENDING_EXEC   ? "it became another program"
           : process->end.ending == ENDING_EXIT ? "it ended in _exit"
                                                : "it did not exit";
}

/* Most rules skip a checkpoint at _exit: no destructor has run, and a forked worker still holds all
 * that it inherited. */
static bool rule_uses(const struct rule_check *check, const struct checkpoint *checkpoint)
{
    const struct rule *rule = check->rule;
    if (rule->kind == RULE_LEAKS)
        return checkpoint->judges_leaks;
    return checkpoint_matches(checkpoint, rule->checkpoint) &&
           (!checkpoint->abrupt || (rule->sentinel && check->process->is_commands_own));
}

/* For an image that lacks the rule's checkpoint: whether the rule can still pass on the others. */
static bool may_be_skipped(const struct rule_check *check, bool at_exit)
{
    const struct process *process = check->process;
    const struct rule *rule = check->rule;
    if (at_exit && process->end.ending == ENDING_EXEC)
        return true;
    if (process->sample_bytes)
        return false;
    bool has_sentinel = rule->sentinel && is_among(rule->sentinel, process->sentinels.items,
                                                   process->sentinels.count);
    return !at_exit || !process->is_commands_own || !(rule->kind == RULE_LEAKS || has_sentinel);
}

static void skip_image(const struct rule_check *check, bool at_exit)
{
    const struct process *process = check->process;
    const char *name = process_name(process), *reason = why_no_exit_checkpoint(process);
    if (!may_be_skipped(check, at_exit))
        check->finding->unscanned = judgement_text(
            check->judgement, "%s (pid %u) has no scan: %s%s", name, process->facts.pid, reason,
            process->sample_bytes ? "; record it without --sample"
            : process->scanning   ? ""
                                  : "; record it with --scan, or leave it out with --process");
    else if (at_exit && !process->death_is_excused && !process->meant_to_die)
        judgement_warn(check->judgement,
                       "rules about exit skip an image of %s, which has no such checkpoint: %s",
                       name, reason);
}

void check_scans(const struct rule_check *check)
{
    const struct process *process = check->process;
    size_t checked = 0, skipped = 0;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        if (rule_uses(check, checkpoint))
            ++*(check_checkpoint(check, checkpoint) ? &checked : &skipped);
    if (checked && skipped) {
        AUTO_FREE char *rule = rule_describe(check->rule);
        judgement_warn(check->judgement,
                       "the rule \"%s\" skips %s of the checkpoint, from before its "
                       "sentinel or root was named",
                       rule, human_many(skipped, "occurrence").text);
    }
    if (!checked && !skipped)
        skip_image(check, strcmp(check->rule->checkpoint, EXIT_CHECKPOINT) == 0);
}

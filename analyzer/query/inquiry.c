#include "query/inquiry.h"

#include "model/type_pattern.h"

/* Why a checkpoint cannot answer. The error is about the one that got furthest in this list. */
enum lack {
    LACKS_SCAN,
    LACKS_CHECKPOINT,
    LACKS_SUCCESS,
    LACKS_SUBJECT,
    LACKS_TYPE,
    LACKS_ROOT,
    LACKS_NOTHING
};

/* A process that was let go or killed has no checkpoint at exit, so its last stands in. */
static bool shows_leaks(const struct process *process, const struct checkpoint *checkpoint)
{
    return checkpoint->judges_leaks ||
           (process_was_cut_short(process) && !process_leak_checkpoint(process) &&
            checkpoint == process_last_checkpoint(process));
}

static enum lack try_checkpoint(const struct inquiry *inquiry, struct answer *answer)
{
    const struct checkpoint *checkpoint = answer->checkpoint;
    if (inquiry->checkpoint ? !checkpoint_matches(checkpoint, inquiry->checkpoint)
                            : inquiry->leaks && !shows_leaks(answer->process, checkpoint))
        return LACKS_CHECKPOINT;
    if (checkpoint->error)
        return LACKS_SUCCESS;
    answer->chains = inquiry->leaks ? &checkpoint->lost.chains : &checkpoint->answer;
    if (inquiry->sentinel) {
        answer->sentinel = checkpoint_sentinel(checkpoint, inquiry->sentinel);
        if (!answer->sentinel)
            return LACKS_SUBJECT;
        answer->chains = &answer->sentinel->chains;
    }
    if (inquiry->question.root) {
        const struct root *root = checkpoint_root(checkpoint, inquiry->question.root);
        if (!root)
            return LACKS_ROOT;
        if (answer->sentinel)
            answer->chains = &answer->sentinel->roots.items[root - checkpoint->roots.items].chains;
    }
    return LACKS_NOTHING;
}

static bool finds_something(const struct inquiry *inquiry, const struct answer *answer)
{
    return answer->chains->shapes ||
           (answer->sentinel && !inquiry->question.root && sentinel_held(answer->sentinel));
}

/* Among checkpoints with about as much, one that marks a point in the program is the better. */
static uint64_t weight_of(const struct answer *answer)
{
    const struct checkpoint *checkpoint = answer->checkpoint;
    bool is_landmark = !checkpoint->automatic || strcmp(checkpoint->name, SCRIPT_CHECKPOINT) == 0;
    return answer->chains->ends.bytes + (is_landmark ? answer->chains->ends.bytes / 8 : 0);
}

static enum lack try_process(const struct inquiry *inquiry, const struct process *process,
                             answer_list *answers)
{
    enum lack lack = LACKS_SCAN;
    struct answer chosen = {0}, fullest = {0};
    if (process->checkpoints.count && !filter_fits(&inquiry->question.blocks, process))
        return LACKS_SUBJECT;
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        struct answer answer = {process, .checkpoint = checkpoint};
        enum lack lacks = try_checkpoint(inquiry, &answer);
        raise_to(&lack, lacks);
        if (lacks != LACKS_NOTHING)
            continue;
        chosen.gone_later = chosen.process && finds_something(inquiry, &chosen) &&
                            !finds_something(inquiry, &answer);
        chosen = chosen.gone_later ? chosen : answer;
        if (!fullest.process || weight_of(&answer) >= weight_of(&fullest))
            fullest = answer;
    }
    if (fullest.process && !inquiry->checkpoint && !inquiry->leaks) {
        chosen.fullest = fullest.checkpoint;
        chosen.fullest_bytes = fullest.chains->ends.bytes;
    }
    if (chosen.process && inquiry->question.type &&
        !array_find(&process->checkpoints, has_asked_type, true))
        return LACKS_TYPE;
    if (chosen.process)
        array_push(answers, chosen);
    return lack;
}

static int fail_for_type(const struct run *run, const char *type, struct error *error)
{
    struct type_speller speller = {.spelling.word = type};
    ARRAY_EACH (process, &run->processes)
        ARRAY_EACH (checkpoint, &(*process)->checkpoints)
            ARRAY_EACH (share, &checkpoint->types)
                if (share->name)
                    type_speller_offer(&speller, share->name);
    if (speller.spelling.nearest)
        fail(error, "has no block of type \"%s\" at a checkpoint; `heapsake report` lists types%s",
             type, spelling_hint(&speller.spelling, "").text);
    else
        fail(error, "has no block whose type is known; build the program with -g");
    type_speller_free(&speller);
    return -1;
}

int inquiry_answer(const struct inquiry *inquiry, const struct run *run, const char *process,
                   answer_list *answers, struct error *error)
{
    const struct question *question = &inquiry->question;
    enum lack lack = LACKS_SCAN;
    ARRAY_EACH (each, &run->processes)
        if (process_matches(*each, process))
            raise_to(&lack, try_process(inquiry, *each, answers));

    const char *owner = filter_text(&question->blocks, FILTER_OWNER);
    const char *phase = filter_text(&question->blocks, FILTER_PHASE);
    const char *hint = "; `heapsake report` lists what it has";
    switch (lack) {
    case LACKS_SCAN:
        return fail(error, "has no checkpoint: record with --scan, or call heapsake_checkpoint");
    case LACKS_CHECKPOINT:
        return fail(error, "has no checkpoint \"%s\"%s", inquiry->checkpoint ?: "exit", hint);
    case LACKS_SUCCESS:
        return fail(error, "has only a checkpoint that failed, or whose scan --max-size dropped; "
                           "`heapsake report` says which");
    case LACKS_SUBJECT:
        return inquiry->sentinel
                   ? fail(error, "has no sentinel \"%s\"%s%s", inquiry->sentinel,
                          inquiry->checkpoint ? " at that checkpoint" : "", hint)
                   : fail(error, "has no process with %s%s%s%s%s%s", owner ? "the owner " : "",
                          owner ?: "", owner && phase ? " and " : "", phase ? "the phase " : "",
                          phase ?: "", hint);
    case LACKS_TYPE:
        return fail_for_type(run, question->type, error);
    case LACKS_ROOT:
        return fail(error, "has no root \"%s\"%s", question->root, hint);
    default:
        return 0;
    }
}

/* The result of checking one run against a policy. A rule holds only if there is evidence that it
 * does, and is broken only if that is certain. */
#pragma once

#include "gate/policy.h"
#include "model/hiding.h"
#include "query/probe.h"

/* From best to worst, so that the worst of several is their maximum. */
enum verdict {
    VERDICT_HOLDS,
    VERDICT_NONE,
    VERDICT_BROKEN
};

extern const char *const verdict_names[];

/* One measurement for a rule, and where it was made. */
struct observation {
    int64_t value;
    enum verdict verdict;
    const char *doubt; /* why there is no verdict */
    const struct process *process;
    const struct phase *phase;
    uint64_t occurrence; /* of the phase, from 1 */
    const struct checkpoint *checkpoint;
    const struct sentinel *sentinel;
    int64_t grown_from;
    bool is_unknown; /* the trace lacks the figure, so `value` means nothing */
};

struct case_list {
    ARRAY(const char *) names; /* each once */
    struct map index;
};

struct finding {
    const struct rule *rule;
    size_t observations;
    struct observation worst; /* with no observation, only its verdict and doubt are set */
    const char *unscanned;    /* why it cannot hold: one of its processes has no scan */
    bool only_lacks_evidence; /* it would hold, if the run as a whole lacked no evidence */

    /* What is to blame, if it is broken. That is not looked for once very many are. */
    bool is_past_blame;
    ARRAY(struct site_share) sites;
    const struct chains *chains;
    cycle_list cycles;              /* copies, which share their lists with the checkpoint's */
    struct case_list leaking_cases; /* in any process */
};

struct suppression_use {
    const struct suppression *suppression;
    struct amount matched; /* the most in any process */
};

struct judgement {
    const struct run *run;
    const struct policy *policy;
    enum verdict verdict;
    ARRAY(struct finding) findings; /* by rule, less those of the cases that did not run */
    size_t case_count;              /* in the policy */
    struct case_list cases_not_run, cases_without_budget;
    ARRAY(struct suppression_use) suppressions;
    exempted_list exempted;      /* the most in any process */
    ARRAY(const char *) missing; /* missing evidence, which keeps every rule from passing */
    ARRAY(const char *) warnings;

    size_t broken_count;      /* of the findings so far */
    struct subject *subjects; /* by process */
    struct policy declared;   /* the suppressions that the programs have built in */
    struct map last_by_pid;   /* a pid's last image, as index plus one */
    struct map exempted_index;
    struct names texts;
};

/* What to ask of a replay whose run is to be judged. */
struct question question_for(const struct policy *policy, size_t top);

/* `process` narrows every rule, unless it is null. */
void judge(struct judgement *judgement, const struct run *run, const struct policy *policy,
           const char *process);
void judgement_free(struct judgement *judgement);

/* Whether it is a case of the policy that did not run. The name may be null. */
bool case_was_left_out(const struct judgement *judgement, const char *name);

/* What a second replay looks for, to say which sites or chains are to blame for broken rules. */
struct blame {
    struct replay_options options; /* which refer to the next two */
    struct observer observer;
    probe_list probes;
};

/* Adds to the options what to look for. False if there is nothing. */
bool judgement_ask(const struct judgement *judgement, struct blame *blame);

/* Takes the results of that second replay. The judgement must have been made from it. */
void judgement_take_answers(struct judgement *judgement, const struct blame *blame);
void blame_free(struct blame *blame);

/* Takes frames out of the stacks that are blamed. A replay could do so too, but then suppressions
 * would not see them: done after the judgement, it cannot change a verdict. */
void judgement_hide(struct judgement *judgement, struct stacks *stacks, const filter *terms,
                    enum folding folding);

static inline bool suppression_over_cap(const struct suppression_use *use)
{
    return use->matched.bytes > use->suppression->max_bytes;
}

/* The check of one rule against one process image. Only the gate's own files include this. */
#pragma once

#include "gate/judgement.h"

/* The leaks at a checkpoint that no suppression hides. */
struct losses {
    const struct checkpoint *checkpoint;
    struct amount *left;      /* by route */
    uint64_t *bytes_by_phase; /* by number, with the nested phases' */
};

/* What the rules share about one process. A suite has thousands of rules and of phases. */
struct subject {
    struct map first_by_path; /* from a path's hash to the number of its first phase */
    uint32_t *next_with_path; /* by number */
    bool *is_named;           /* by index: some rule names the phase */
    struct losses losses;
};

struct rule_check {
    struct judgement *judgement;
    const struct rule *rule;
    struct finding *finding;
    const struct process *process;
    struct subject *subject;
};

/* judgement.c */
enum verdict compare_with_limit(const struct rule *rule, int64_t value);
/* Returns whether it is the worst so far. */
bool check_observe(const struct rule_check *check, struct observation observation);
#define judgement_text(judgement, ...) names_format(&(judgement)->texts, __VA_ARGS__)
void judgement_warn(struct judgement *judgement, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* bounds.c: the rules about the run, its phases and its owners. */
void check_bounds(const struct rule_check *check);
bool rule_names_phase(const struct rule *rule, const struct phase *phase);
struct subject subject_of(const struct process *process);
void subject_free(struct subject *subject);

/* scans.c: the rules about checkpoints. */
void check_scans(const struct rule_check *check);
/* Why a block that looks lost at a checkpoint may not be, or null. */
const char *doubt_of_loss(const struct rule_check *check, const struct checkpoint *checkpoint);

/* leaks.c */
void check_leaks(const struct rule_check *check, struct observation observation);
void losses_free(struct losses *losses);
/* The process must know its leaks. The other two follow a call of the first. */
uint64_t leaks_of_phase(const struct rule_check *check, const struct phase *phase);
const char *doubt_of_leaks(const struct rule_check *check, enum verdict verdict);
void leaks_blame_phase(const struct rule_check *check); /* that of the worst observation */

/* suppress.c */
void suppressions_gather(struct judgement *judgement, const char *process);
/* Returns, by route, what is not hidden. The caller frees it. `built_in` may be null. */
struct amount *suppress(const struct rule_check *check, const struct lost_set *set,
                        const struct suppression *built_in);

/* cases.c: the first two come before the rules are checked, and the third after. */
void cases_find(struct judgement *judgement, const char *process);
void cases_demand_one(struct judgement *judgement);
void cases_list_new(struct judgement *judgement, const char *process);
void cases_note_leaks(const struct rule_check *check, const struct lost_set *set,
                      const struct amount *left);
void case_list_free(struct case_list *list);

/* evidence.c */
void evidence_examine(struct judgement *judgement, const char *process);
const char *evidence_explain_absence(struct judgement *judgement, const struct rule *rule,
                                     const char *process);
/* What --max-size has dropped that the rule could be about, or null. */
const char *evidence_dropped(struct judgement *judgement, const struct rule *rule,
                             const char *process);
/* Why the part of a run since an attach cannot give this verdict, or null. */
const char *evidence_began_late(const struct rule_check *check, enum verdict verdict);
bool rule_covers(const struct rule *rule, const char *process, const struct process *candidate);
bool outlives_parent(const struct judgement *judgement, const struct process *process);

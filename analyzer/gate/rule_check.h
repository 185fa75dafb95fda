/* The check of one rule against one process image. Only the gate's own files include this. */
#pragma once

#include "gate/judgement.h"

struct rule_check {
    struct judgement *judgement;
    const struct rule *rule;
    struct finding *finding;
    const struct process *process;
};

/* judgement.c */
enum verdict compare_with_limit(const struct rule *rule, int64_t value);
void check_observe(const struct rule_check *check, struct observation observation);
#define judgement_text(judgement, ...) names_format(&(judgement)->texts, __VA_ARGS__)
void judgement_warn(struct judgement *judgement, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* bounds.c: the rules about the run, its phases and its owners. */
void check_bounds(const struct rule_check *check);
bool rule_names_phase(const struct rule *rule, const struct phase *phase);

/* scans.c: the rules about checkpoints. */
void check_scans(const struct rule_check *check);
/* Why a block that looks lost at a checkpoint may not be, or null. */
const char *doubt_of_loss(const struct rule_check *check, const struct checkpoint *checkpoint);

/* leaks.c */
void check_leaks(const struct rule_check *check, struct observation observation);

/* evidence.c */
void evidence_examine(struct judgement *judgement, const char *process);
const char *evidence_explain_absence(struct judgement *judgement, const struct rule *rule,
                                     const char *process);
bool rule_covers(const struct rule *rule, const char *process, const struct process *candidate);

/* Whether an image belongs to the process that the run began with, and not to a child. */
bool is_commands_own(const struct judgement *judgement, const struct process *process);
bool outlives_parent(const struct judgement *judgement, const struct process *process);

/* The result of `check`, as text, JSON, JUnit XML and Markdown. */
#pragma once

#include "base/json.h"
#include "gate/judgement.h"
#include "output/terminal.h"

void verdict_text(struct terminal *terminal, const struct judgement *judgement);
json_object *verdict_json(const struct judgement *judgement);
void verdict_junit(FILE *out, const struct judgement *judgement);

/* `used` is how many bytes the file has already. With them it stays within GitHub's limit. */
void verdict_markdown(FILE *out, const struct judgement *judgement, size_t used);

/* What the formats share. Texts are the caller's to free. */
enum {
    BLAMED_MAX = 5
};

struct words finding_figure(const struct finding *finding);
struct words finding_limit(const struct finding *finding);

/* One sentence. */
char *judgement_summary(const struct judgement *judgement);
size_t judgement_count(const struct judgement *judgement, enum verdict verdict);

/* Whether there is more to say of it than its row does. */
static inline bool finding_has_details(const struct finding *finding)
{
    return finding->worst.verdict && !finding->only_lacks_evidence;
}

typedef ARRAY(const struct finding *) finding_list;

/* The broken rules, then those with no verdict, then those that hold. The caller frees the list. */
finding_list findings_worst_first(const struct judgement *judgement);

/* verdict_details.c. Prints where and why rules are broken, or have no verdict. */
struct details {
    struct terminal *terminal;
    const struct judgement *judgement;
    bool is_brief;    /* it leaves out the tree of the leaks, and sites that add little */
    struct map shown; /* by stack, the finding that had it first; later ones refer to that */
};

void print_details(struct details *details, const struct finding *finding);

/* verdict_remarks.c. What a reader must see: missing evidence, warnings, and cases with no budget.
 */
void print_alerts(struct terminal *terminal, const struct judgement *judgement);

/* What a reader may want: suppressions, exemptions, and cases that did not run. */
void print_notes(struct terminal *terminal, const struct judgement *judgement);

/* "a, b and 3 more" */
char *describe_cases(const struct case_list *list, size_t most);

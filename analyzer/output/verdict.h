/* The result of `check`, as text, JSON, JUnit XML and Markdown. */
#pragma once

#include "base/json.h"
#include "gate/judgement.h"
#include "output/terminal.h"

void verdict_text(struct terminal *terminal, const struct judgement *judgement);
json_object *verdict_json(const struct judgement *judgement);
void verdict_junit(FILE *out, const struct judgement *judgement);
void verdict_markdown(FILE *out, const struct judgement *judgement);

/* What the formats share. Texts are the caller's to free. */
enum {
    BLAMED_MAX = 5
};

struct words finding_figure(const struct finding *finding);
struct words finding_limit(const struct finding *finding);

/* Where and why a rule is broken or has no verdict, in lines that are safe on a terminal. With a
 * null finding, it is the same as judgement_remarks. */
char *finding_details(const struct judgement *judgement, const struct finding *finding);

/* Missing evidence, warnings and suppressions, in such lines. */
char *judgement_remarks(const struct judgement *judgement);

/* One sentence. */
char *judgement_summary(const struct judgement *judgement);
size_t judgement_count(const struct judgement *judgement, enum verdict verdict);

/* What `explain` prints. `trace` is the path that the suggested commands name. */
#pragma once

#include "base/json.h"
#include "explain/explain.h"
#include "output/terminal.h"

struct explanation_view {
    const struct explanation *explanation;
    const char *trace;
    const char *process; /* a user's --process, or null */
    size_t top;          /* how many findings; 0 is all */
};

/* Unless `top` is 0, it fits in 60 lines. */
void explanation_text(struct terminal *terminal, const struct explanation_view *view);
json_object *explanation_json(const struct explanation_view *view);

/* The wording that both share, on the terms of words.h. */
extern const char *const symptom_names[SYMPTOM_KINDS];
char *describe_symptom(const struct run *run, const struct symptom *symptom);
char *describe_last_holder(const struct run *run, const struct symptom *holder);
word_list describe_symptom_path(const struct run *run, const struct symptom *symptom);
char *describe_next_command(const struct explanation_view *view, const struct symptom *symptom);

/* What the trace cannot tell, and what would. */
word_list describe_limits(const struct explanation_view *view);

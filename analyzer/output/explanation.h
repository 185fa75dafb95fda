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
/* The user's line and its caller, which tells more where the first is a wrapper. Null if there is
 * no stack. */
char *describe_symptom_line(const struct run *run, const struct symptom *symptom);
/* "make (412)", or null for the process that the summary is about. */
char *describe_symptom_process(const struct explanation_view *view, const struct symptom *symptom);
char *describe_next_command(const struct explanation_view *view, const struct symptom *symptom);

/* What the trace cannot tell, and what would. */
word_list describe_limits(const struct explanation_view *view);

/* What stands in place of the findings if there are none. It is not to be freed. */
const char *describe_no_symptoms(const word_list *limits);

/* What comes before the findings. It is about the main process, and is zeroed if there is none. */
struct summary_words {
    const struct process *process;
    char *title;       /* its command, and how it ended */
    char *live_at_end; /* null unless it was cut short */
    word_list last_holders;
    char *peaks;
    const struct checkpoint *checkpoint; /* whose RSS is told; it and `rss` may be null */
    char *rss;
};

/* The command is cut to so many columns. */
struct summary_words describe_summary(const struct explanation_view *view, size_t command_columns);
void summary_words_free(struct summary_words *words);

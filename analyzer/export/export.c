#include "export/export.h"

#include "base/text.h"

const char *const metric_names[METRICS] = {"alloc_objects", "alloc_space", "inuse_objects",
                                           "inuse_space"};

bool selection_is_open(const struct selection *selection, const struct process *process)
{
    const struct phase *phase = process_phase(process, process->current_phase);
    return path_is_within(phase ? phase->path : NULL, selection->phase);
}

bool selection_has_owner(const struct selection *selection, const char *owner)
{
    return !selection->owner || strcmp(selection->owner, owner) == 0;
}

bool selection_covers(const struct selection *selection, const struct process *process)
{
    return process_matches(process, selection->process) &&
           process_has(process, selection->owner, selection->phase);
}

void put_escaped_text(FILE *out, const char *text, const char *special)
{
    AUTO_FREE char *safe = text_for_terminal(text, 0);
    for (const char *next = safe; *next; next++)
        fprintf(out, strchr(special, *next) ? "\\x%02x" : "%c", *next);
}

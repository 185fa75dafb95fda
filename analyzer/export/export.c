#include "export/export.h"

#include "base/text.h"

const char *const metric_names[METRICS] = {"alloc_objects", "alloc_space", "inuse_objects",
                                           "inuse_space"};

static struct profile *profile_of(struct export *export)
{
    return export->collected =
               export->collected ?: profile_new(&export->scope, export->moment, export->checkpoint);
}

void export_observe_profile(void *export, const struct replay_event *event)
{
    profile_observe(profile_of(export), event);
}

struct profile *export_finish_profile(struct export *export)
{
    profile_finish(profile_of(export));
    return export->collected;
}

uint64_t metric_value(const struct profile_entry *entry, enum metric metric)
{
    const struct amount *amount =
        metric < METRIC_INUSE_OBJECTS ? &entry->tally.allocated : &entry->in_use;
    return metric == METRIC_ALLOC_SPACE || metric == METRIC_INUSE_SPACE ? amount->bytes
                                                                        : amount->blocks;
}

void put_escaped_text(FILE *out, const char *text, const char *special)
{
    AUTO_FREE char *safe = text_for_terminal(text, 0);
    for (const char *next = safe; *next; next++)
        fprintf(out, strchr(special, *next) ? "\\x%02x" : "%c", *next);
}

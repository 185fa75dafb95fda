#include "export/export.h"

#include "base/text.h"

const char *const metric_names[METRICS] = {"alloc_objects", "alloc_space", "inuse_objects",
                                           "inuse_space"};

static struct profile *profile_of(struct export *export)
{
    return export->collected =
               export->collected
                   ?: profile_new(export->run, &export->scope, export->moment, export->checkpoint);
}

void export_observe_profile(void *export, const struct replay_event *event)
{
    profile_observe(profile_of(export), event);
}

struct profile *export_finish_profile(struct export *export)
{
    profile_finish(profile_of(export));
    if (export->adds_dropped && !profile_add_dropped(export->collected, export->run))
        export->warning =
            "the peak of all processes together is among the events that were dropped, so this "
            "has a later, lower one; --process gives one process's true peak";
    return export->collected;
}

uint64_t metric_value(const struct profile_entry *entry, enum metric metric)
{
    const struct amount *amount =
        metric < METRIC_INUSE_OBJECTS ? &entry->tally.allocated : &entry->in_use;
    return metric == METRIC_ALLOC_SPACE || metric == METRIC_INUSE_SPACE ? amount->bytes
                                                                        : amount->blocks;
}

char *escaped_text(const char *text, const char *special)
{
    AUTO_FREE char *safe = text_for_terminal(text, 0);
    char *escaped = allocate(strlen(safe) + 1, strlen("\\xNN")), *end = escaped;
    for (const char *next = safe; *next; next++)
        if (strchr(special, *next))
            end += sprintf(end, "\\x%02x", *next);
        else
            *end++ = *next;
    return escaped;
}

void put_escaped_text(FILE *out, const char *text, const char *special)
{
    AUTO_FREE char *escaped = escaped_text(text, special);
    fputs(escaped, out);
}

struct path_labels path_labels_of(const struct run *run)
{
    struct path_labels labels = {0};
    for (size_t i = 0; i < run->processes.count && !labels.count; i++)
        ARRAY_EACH (label, &run->processes.items[i]->labels)
            if (label_is_of_path(label) && labels.count < PATH_LABELS_MAX &&
                strlen(label->key) <= strlen(PATH_LABEL_PREFIX) + NAME_MAX &&
                strlen(label->value) <= NAME_MAX)
                labels.items[labels.count++] =
                    (struct label){label->key + strlen(PATH_LABEL_PREFIX), label->value};
    return labels;
}

char *describe_path_labels(const struct run *run)
{
    struct path_labels labels = path_labels_of(run);
    char *text = format_string("%s", "");
    ARRAY_EACH (label, &labels) {
        AUTO_FREE char *before = text;
        text = format_string("%s %s=%s", before, label->key, label->value);
    }
    return text;
}

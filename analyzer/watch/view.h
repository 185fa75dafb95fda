/* The state of a run at one moment of its replay, and the forms that `watch` gives it. */
#pragma once

#include "model/figures.h"
#include "output/terminal.h"
#include "replay/replay.h"

struct view {
    const struct run *run;
    size_t top;
    uint64_t time_ns;
    ARRAY(const struct process *) running; /* the most interesting first */
    struct amount allocated, per_second;   /* by all that are watched, those that have ended too */
    uint64_t live_bytes;
};

void view_text(struct terminal *terminal, const struct view *view);

/* One line, for a file or a pipe. */
void view_summary(struct terminal *terminal, const struct view *view);

json_object *view_json(const struct view *view);

/* A phase that has ended, a checkpoint, or the end of a process image. */
json_object *event_json(const struct run *run, const struct replay_event *event);
void event_text(struct terminal *terminal, const struct replay_event *event);

/* A line of the stream, with its type and its time. */
json_object *new_line(const char *type, uint64_t time_ns);

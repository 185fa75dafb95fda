/* Follows a replay, and shows it at intervals of the run's own time. */
#pragma once

#include "watch/collector.h"
#include "watch/view.h"

enum watch_form {
    FORM_SCREEN,
    FORM_LINES,
    FORM_JSON
};

struct watch {
    struct view view;
    struct terminal terminal;
    enum watch_form form;
    const char *process; /* or null for all */
    uint64_t interval_ns;
    struct collector *collector; /* or null */
    warn_function *warn;

    uint64_t last_event_ns; /* the time of the latest event */
    uint64_t drawn_at;      /* by our own clock */
    struct amount ended;    /* what the processes that have ended allocated */
    struct map warned;      /* by text */
    ARRAY(const struct process *) running;
};

/* For an observer, and for a replay's `on_idle`. */
void watch_on_event(void *watch, const struct replay_event *event);
void watch_idle(void *watch);

/* Once the replay is over. It frees the watch and its collector. */
void watch_finish(struct watch *watch);

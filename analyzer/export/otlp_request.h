/* Builds the requests of OTLP/JSON. A process image is a resource and a span, and its phases are
 * the spans inside that one. Ids come from the trace, so an export and a live view give the same
 * ones. */
#pragma once

#include "export/tracks.h"

enum otlp_signal {
    OTLP_TRACES,
    OTLP_METRICS,
    OTLP_SIGNALS
};

extern const char *const otlp_signal_names[OTLP_SIGNALS];

struct otlp_request {
    const struct run *run;
    enum otlp_signal signal;
    /* Called when the next span or point would bring it to 1 MiB. It must call otlp_take. */
    void (*on_full)(void *context, struct otlp_request *request);
    void *context;
    const char *warning; /* for the user, once a name has been cut */
    size_t count;        /* of its spans or points */
    size_t bytes;        /* no less than it takes as JSON */
    json_object *body;
    ARRAY(json_object *)
    lists; /* that it has: of a process's spans or metrics, or a metric's points */
    struct map list_index;
};

/* The body, which is the caller's to free; null if it has nothing. The request is then empty. */
json_object *otlp_take(struct otlp_request *request);

/* Times are of CLOCK_MONOTONIC. */
void otlp_add_process(struct otlp_request *request, const struct process *process);
/* Until the replay is over, and the phase `settled`, what it leaves unfreed is not known. */
void otlp_add_phase(struct otlp_request *request, const struct process *process,
                    const struct phase *phase, bool settled);
void otlp_add_checkpoint(struct otlp_request *request, const struct process *process,
                         const struct checkpoint *checkpoint, uint64_t time_ns);
/* `which` is a track_kind. */
void otlp_add_point(struct otlp_request *request, const struct process *process, size_t which,
                    const char *name, uint64_t time_ns, int64_t value);

/* The counts of allocations and of their bytes so far. */
void otlp_add_totals(struct otlp_request *request, const struct process *process, uint64_t time_ns);

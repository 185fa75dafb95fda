/* OTLP/JSON, as JSON Lines: each line is the body of one request to a collector. */
#include "export/otlp_request.h"

static void flush(void *context, struct otlp_request *request)
{
    const struct export *export = context;
    if (request->count)
        json_print(export->out, otlp_take(request), false);
}

static void put_spans(const struct export *export, struct otlp_request *request,
                      const struct process *process)
{
    otlp_add_process(request, process);
    const char *selected = NULL; /* the run's own copy of the path */
    ARRAY_EACH (phase, &process->phases)
        if (!selected && filter_takes_moment(&export->scope, export->run, phase->path))
            selected = phase->path;
    /* Those around a selected one are kept, as its parents. */
    ARRAY_EACH (phase, &process->phases)
        if (!phase->merged.count &&
            (filter_takes_moment(&export->scope, export->run, phase->path) ||
             run_path_is_within(export->run, selected, phase->path)))
            otlp_add_phase(request, process, phase, true);
    ARRAY_EACH (checkpoint, &process->checkpoints)
        if (filter_takes_moment(&export->scope, export->run, checkpoint->phase))
            otlp_add_checkpoint(request, process, checkpoint,
                                monotonic_ns(process, checkpoint->stamp));
}

/* A series may have one point for each time. Events between two stamps share theirs. */
static void put_metrics(const struct export *export, struct otlp_request *request,
                        const struct process_tracks *part)
{
    const struct process *process = part->process;
    ARRAY_EACH (track, &part->tracks) {
        uint64_t time = 0;
        ARRAY_EACH (point, &track->points) {
            time = MAX(time + 1, monotonic_ns(process, point->stamp));
            otlp_add_point(request, process, track->kind, track->name, time, point->value);
        }
    }
    if (!filter_text(&export->scope, FILTER_DURING) && !filter_text(&export->scope, FILTER_OWNER))
        otlp_add_totals(request, process, monotonic_ns(process, process->last_stamp));
}

static bool finish(struct export *export)
{
    CLEANUP(tracks_free) track_list *list = tracks_finish(export);
    for (enum otlp_signal signal = 0; signal < OTLP_SIGNALS; signal++) {
        struct otlp_request request = {export->run, signal, flush, .context = export};
        if (export->signal && strcmp(export->signal, otlp_signal_names[signal]) != 0)
            continue;
        ARRAY_EACH (part, list) {
            if (signal == OTLP_TRACES)
                put_spans(export, &request, (*part)->process);
            else
                put_metrics(export, &request, *part);
        }
        flush(export, &request);
        export->warning = export->warning ?: request.warning;
    }
    return true;
}

const struct export_format otlp_format = {"otlp", TAKES_SIGNAL, false, tracks_on_event,
                                          .finish = finish};

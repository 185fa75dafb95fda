/* The Trace Event format, for Perfetto and chrome://tracing: phases as nested slices, checkpoints
 * as instants, and the gauges as counter tracks. */
#include <inttypes.h>

#include "export/tracks.h"
#include "output/words.h"

struct writer {
    const struct export *export;
    const struct process *process;
    size_t count;
};

static void put_microseconds(json_object *event, const char *key, uint64_t ns)
{
    AUTO_FREE char *text = format_string("%" PRIu64 ".%03" PRIu64, ns / 1000, ns % 1000);
    json_put(event, key, must_exist(json_object_new_double_s((double)ns / 1000, text)));
}

static uint64_t time_of(const struct writer *writer, uint64_t stamp)
{
    uint64_t time = monotonic_ns(writer->process, stamp);
    return time - MIN(time, writer->export->run->start_ns);
}

static json_object *new_event(const struct writer *writer, const char *type, const char *name,
                              uint64_t stamp)
{
    json_object *event = json_new_object();
    json_put_text(event, "ph", type);
    json_put_text(event, "name", name);
    json_put_number(event, "pid", writer->process->facts.pid);
    json_put_number(event, "tid", writer->process->facts.pid);
    put_microseconds(event, "ts", time_of(writer, stamp));
    return event;
}

static void put_event(struct writer *writer, json_object *event)
{
    if (writer->count++)
        fputc(',', writer->export->out);
    json_print(writer->export->out, event, false);
}

static void put_name(struct writer *writer, const char *what, const char *name)
{
    json_object *event = new_event(writer, "M", what, writer->process->facts.start_stamp);
    json_put_text(json_put_object(event, "args"), "name", name);
    put_event(writer, event);
}

static void put_phase(struct writer *writer, const struct phase *phase)
{
    json_object *event = new_event(writer, "X", phase->name, phase->start.stamp);
    uint64_t start = time_of(writer, phase->start.stamp), end = time_of(writer, phase->end.stamp);
    put_microseconds(event, "dur", end - MIN(start, end));
    json_put_text(event, "cat", "phase");
    json_object *arguments = json_put_object(event, "args");
    json_put_text(arguments, "path", phase->path);
    json_add_figures(arguments, phase_figures, writer->process, phase);
    put_event(writer, event);
}

static void put_checkpoint(struct writer *writer, const struct checkpoint *checkpoint)
{
    json_object *event = new_event(writer, "i", checkpoint->name, checkpoint->stamp);
    json_put_text(event, "cat", "checkpoint");
    json_put_text(event, "s", "p");
    json_add_figures(json_put_object(event, "args"), checkpoint_figures, writer->process,
                     checkpoint);
    put_event(writer, event);
}

static void put_track(struct writer *writer, const struct track *track)
{
    static const char *const prefixes[] = {[TRACK_HEAP] = "heap",
                                           [TRACK_OWNER] = "owner ",
                                           [TRACK_RSS] = "RSS",
                                           [TRACK_COUNTER] = "counter "};
    AUTO_FREE char *name = format_string("%s%s", prefixes[track->kind], track->name ?: "");
    ARRAY_EACH (point, &track->points) {
        json_object *event = new_event(writer, "C", name, point->stamp);
        json_put_signed(json_put_object(event, "args"),
                        track->kind == TRACK_COUNTER ? "value" : "bytes", point->value);
        put_event(writer, event);
    }
}

static bool finish(struct export *export)
{
    CLEANUP(tracks_free) track_list *list = tracks_finish(export);
    struct writer writer = {.export = export};
    AUTO_FREE char *labels = describe_path_labels(export->run);
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", export->out);
    ARRAY_EACH (part, list) {
        const struct process *process = writer.process = (*part)->process;
        AUTO_FREE char *command = describe_command(process);
        AUTO_FREE char *name = format_string("%s%s", command, labels);
        put_name(&writer, "process_name", name);
        put_name(&writer, "thread_name", "phases");
        ARRAY_EACH (phase, &process->phases)
            if (!phase->merged.count &&
                filter_takes_moment(&export->scope, export->run, phase->path))
                put_phase(&writer, phase);
        ARRAY_EACH (checkpoint, &process->checkpoints)
            if (filter_takes_moment(&export->scope, export->run, checkpoint->phase))
                put_checkpoint(&writer, checkpoint);
        ARRAY_EACH (track, &(*part)->tracks)
            put_track(&writer, track);
    }
    fputs("]}\n", export->out);
    return true;
}

const struct export_format trace_event_format = {"trace-event", .on_event = tracks_on_event,
                                                 .finish = finish};

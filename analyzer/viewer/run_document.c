#include "output/words.h"
#include "viewer/checkpoint_document.h"
#include "viewer/code_document.h"

static void add_phases(json_object *list, const struct process *process)
{
    ARRAY(struct phase_summary) summaries = {0};
    struct map index = {0};
    ARRAY_EACH (phase, &process->phases)
        phase_summary_add(array_keyed(&summaries, &index, (uintptr_t)phase->path), phase);
    ARRAY_EACH (summary, &summaries) {
        json_object *object = json_put_object(list, NULL);
        json_put_text(object, "path", summary->last->path);
        json_put_number(object, "occurrences", summary->count);
        json_put_number(object, "peak_bytes", summary->peak_bytes);
        json_put_number(object, "retained_bytes", summary->retained_bytes);
        json_put_number(object, "wall_ns", summary->wall_ns);
        json_put_bool(object, "unfinished", summary->unfinished);
    }
    array_free(&summaries);
    map_free(&index);
}

static json_object *process_json(struct json_writer *writer, const struct process *process,
                                 const struct page_source *source)
{
    json_object *object = json_new_object();
    json_add_identity(object, process);
    json_put_owned(object, "key", run_process_key(writer->run, process));
    json_put_text(object, "name", process_name(process));
    json_put_bool(object, "execs", process->end.ending == ENDING_EXEC);
    json_put_bool(object, "cut_short", process_was_cut_short(process));
    json_put_bool(object, "attached", process_was_attached(process));
    json_put_owned(object, "sampling", describe_sampling(process));
    json_put_bool(object, "stacks", !process->no_stacks);
    json_put_texts(object, "warnings", &process->warnings);
    json_add_owners(object, process);
    json_object *threads = json_put_array(object, "threads");
    ARRAY_EACH (thread, &process->threads) {
        json_object *item = json_put_object(threads, NULL);
        json_put_number(item, "tid", thread->tid);
        json_put_text(item, "name", thread->name);
    }
    add_phases(json_put_array(object, "phases"), process);
    add_checkpoints(writer, object, process, source);
    return object;
}

static void add_scale(json_object *object, const struct scale *scale)
{
    json_put_number(object, "smallest", scale->smallest);
    json_put_number(object, "base", scale->base);
    json_object *units = json_put_array(object, "units");
    for (const char *const *unit = scale->units; *unit; unit++)
        json_put_text(units, NULL, *unit);
}

static void add_format(json_object *object)
{
    add_scale(json_put_object(object, "bytes"), &byte_scale);
    add_scale(json_put_object(object, "time"), &time_scale);
    json_object *limits = json_put_array(object, "decimal_limits");
    for (size_t i = 0; i < COUNT_OF(decimal_limits); i++)
        json_put(limits, NULL, must_exist(json_object_new_double(decimal_limits[i])));
    json_object *units = json_put_object(object, "time_units");
    for (const struct time_unit *unit = time_units; unit->name; unit++)
        json_put_number(units, unit->name, unit->nanoseconds);
}

json_object *run_document(const struct page_source *source)
{
    const struct run *run = source->history->run;
    CLEANUP(json_writer_free) struct json_writer writer = {.run = run, .for_page = true};
    const struct process *main_process = run_main_process(run, NULL);
    json_object *document = json_document(run);
    json_put_text(document, "title", main_process ? process_name(main_process) : "an empty trace");
    json_object *notes = json_put_array(document, "dropped_notes");
    word_list dropped = describe_dropped(run);
    ARRAY_EACH (text, &dropped)
        json_put_owned(notes, NULL, *text);
    array_free(&dropped);
    AUTO_FREE char *late = describe_late_start(run);
    json_put_text(document, "late_start", late);
    add_format(json_put_object(document, "format"));
    if (run->dropped.max_bytes) {
        json_object *capped = json_put_object(document, "capped");
        json_put_number(capped, "until_ns", run_time(run, run->dropped.stamp));
        json_put_number(capped, "peak_bytes", run->combined_peak_bytes);
    }
    json_put_number(document, "duration_ns", run_duration(run));
    json_object *processes = json_put_array(document, "processes");
    ARRAY_EACH (process, &run->processes)
        json_put(processes, NULL, json_sealed(process_json(&writer, *process, source)));
    add_code(document, run);
    return document;
}

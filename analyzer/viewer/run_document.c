#include "model/figures.h"
#include "output/checkpoint_json.h"
#include "viewer/documents.h"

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
    }
    array_free(&summaries);
    map_free(&index);
}

static json_object *checkpoint_json(struct json_writer *writer, const struct process *process,
                                    const struct checkpoint *checkpoint, size_t top)
{
    json_object *object = json_new_object();
    json_add_checkpoint(writer, object, process, checkpoint);
    json_put_number(object, "occurrence", checkpoint->occurrence);
    json_put_bool(object, "at_exit", checkpoint->at_exit);
    json_put_number(object, "time_ns", run_time(writer->run, checkpoint->stamp));
    if (checkpoint->error)
        return object;
    ARRAY_EACH (sentinel, &checkpoint->sentinels)
        json_add_chains(writer, json_child(json_child(object, "sentinels"), sentinel->name),
                        &sentinel->chains);
    json_object *lost = json_put_object(object, "lost");
    json_put_bool(lost, "doubtful", checkpoint_in_doubt(checkpoint));
    json_add_leaks(writer, lost, checkpoint, top);
    json_add_chains(writer, lost, &checkpoint->lost.chains);
    return object;
}

static json_object *process_json(struct json_writer *writer, const struct process *process,
                                 size_t top)
{
    json_object *object = json_new_object();
    json_add_identity(object, process);
    json_put_text(object, "name", process_name(process));
    json_put_number(object, "start_ns", run_time(writer->run, process->facts.start_stamp));
    json_put_number(object, "end_ns", run_time(writer->run, process->last_stamp));
    json_put_bool(object, "estimated", process->sample_bytes);
    json_put_bool(object, "stacks", !process->no_stacks);
    json_put_texts(object, "warnings", &process->warnings);
    json_add_figures(json_put_object(object, "totals"), run_figures, process, &process->totals);
    json_object *owners = json_put_object(object, "owners");
    ARRAY_EACH (owner, &process->owners)
        json_add_figures(json_put_object(owners, owner->name), owner_figures, process, owner);
    json_object *threads = json_put_array(object, "threads");
    ARRAY_EACH (thread, &process->threads) {
        json_object *item = json_put_object(threads, NULL);
        json_put_number(item, "tid", thread->tid);
        json_put_text(item, "name", thread->name);
    }
    add_phases(json_put_array(object, "phases"), process);
    json_object *checkpoints = json_put_array(object, "checkpoints");
    ARRAY_EACH (checkpoint, &process->checkpoints)
        json_put(checkpoints, NULL, json_sealed(checkpoint_json(writer, process, checkpoint, top)));
    return object;
}

static void add_frames(json_object *document, const struct stacks *stacks)
{
    json_object *locations = json_put_array(document, "locations"),
                *frames = json_put_array(document, "frames");
    ARRAY_EACH (frame, &stacks->frames) {
        json_object *numbers = json_put_array(frames, NULL);
        for (uint32_t i = 0; i < frame_function_count(frame); i++) {
            struct source_frame source = frame_function(stacks, frame, i);
            AUTO_FREE char *name = frame_name(&source);
            json_object *object = json_new_object();
            json_put_text(object, "function", name);
            json_put_text(object, "file", source.location.file ?: "");
            json_put_number(object, "line", source.location.line);
            json_put_text(object, "module", source.module->name ?: "");
            json_put_number(numbers, NULL, json_object_array_length(locations));
            json_put(locations, NULL, json_sealed(object));
        }
    }
}

json_object *run_document(const struct run *run, size_t top)
{
    CLEANUP(json_writer_free) struct json_writer writer = {.run = run};
    const struct process *main_process = run_main_process(run, NULL);
    json_object *document = json_document(run);
    json_put_text(document, "title", main_process ? process_name(main_process) : "an empty trace");
    json_put_number(document, "duration_ns", run_duration(run));
    json_object *processes = json_put_array(document, "processes");
    ARRAY_EACH (process, &run->processes)
        json_put(processes, NULL, json_sealed(process_json(&writer, *process, top)));
    add_frames(document, &run->stacks);
    json_object *stacks = json_put_object(document, "stacks");
    const struct stack_node *nodes = run->stacks.nodes.items;
    json_put_column(stacks, "parent", i, run->stacks.nodes.count, nodes[i].parent);
    json_put_column(stacks, "frame", i, run->stacks.nodes.count, nodes[i].frame);
    return document;
}

#include "base/short_name.h"
#include "model/user_frame.h"
#include "output/chain_json.h"
#include "output/heap_json.h"
#include "output/words.h"
#include "viewer/page.h"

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

static void add_sentinel(struct json_writer *writer, json_object *object,
                         const struct sentinel *sentinel)
{
    json_put_bool(object, "held", sentinel_held(sentinel));
    json_put_owned(object, "summary", describe_sentinel(sentinel, sentinel->chains.ends, NULL));
    json_object *hits = json_put_array(object, "hits_outside_heap");
    ARRAY_EACH (group, &sentinel->groups)
        if (group->place != PLACE_LIVE)
            json_put_owned(hits, NULL, describe_hits_outside_heap(writer->run, group));
    json_add_chains(writer, object, &sentinel->chains);
}

static json_object *checkpoint_json(struct json_writer *writer, const struct process *process,
                                    const struct checkpoint *checkpoint, size_t top)
{
    json_object *object = json_new_object();
    json_add_checkpoint(writer, object, process, checkpoint);
    json_put_owned(object, "label", describe_checkpoint(process, checkpoint));
    json_put_bool(object, "at_exit", checkpoint->at_exit);
    json_put_number(object, "time_ns", run_time(writer->run, checkpoint->stamp));
    json_object *list = json_put_array(object, "warnings");
    word_list warnings = describe_blind_spots(process, checkpoint);
    ARRAY_EACH (warning, &warnings)
        json_put_owned(list, NULL, *warning);
    array_free(&warnings);
    if (checkpoint->error)
        return object;
    ARRAY_EACH (root, &checkpoint->roots)
        json_put_bool(json_child(json_child(object, "roots"), root->total.name), "lapsed",
                      root->lapsed);
    ARRAY_EACH (sentinel, &checkpoint->sentinels)
        add_sentinel(writer, json_child(json_child(object, "sentinels"), sentinel->name), sentinel);
    json_object *lost = json_put_object(object, "lost");
    json_put_owned(lost, "summary", describe_leaks(checkpoint));
    json_add_leaks(writer, lost, checkpoint, top);
    json_add_chains(writer, lost, &checkpoint->lost.chains);
    return object;
}

static json_object *process_json(struct json_writer *writer, const struct process *process,
                                 size_t top, const char *wanted)
{
    json_object *object = json_new_object();
    json_add_identity(object, process);
    json_put_text(object, "name", process_name(process));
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
    json_object *checkpoints = json_put_array(object, "checkpoints");
    const struct checkpoint *asked = wanted ? process_fullest_checkpoint(process, wanted) : NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        json_object *item = checkpoint_json(writer, process, checkpoint, top);
        json_put_bool(item, "asked", checkpoint == asked);
        json_put(checkpoints, NULL, json_sealed(item));
    }
    return object;
}

/* Each is left out if it equals the one before. */
static void add_shorter_names(json_object *object, const char *function)
{
    AUTO_FREE char *shorter = short_function_name(function), *bare = bare_function_name(function);
    if (strcmp(shorter, function) != 0)
        json_put_text(object, "short_name", shorter);
    if (strcmp(bare, shorter) != 0)
        json_put_text(object, "bare_name", bare);
}

static void add_frames(json_object *document, const struct stacks *stacks)
{
    json_object *locations = json_put_array(document, "locations"),
                *frames = json_put_array(document, "frames");
    ARRAY_EACH (frame, &stacks->frames) {
        json_object *numbers = json_put_array(frames, NULL);
        for (uint32_t i = 0; i < frame_function_count(frame); i++) {
            struct source_frame source = frame_function(stacks, frame, i);
            json_object *object = json_new_object();
            json_put_owned(object, "function", frame_name(&source));
            if (source.location.function)
                add_shorter_names(object, source.location.function);
            else
                json_put_bool(object, "nameless", true);
            json_put_number(object, "role", frame_role(stacks, frame, i));
            json_put_text(object, "file", source.location.file ?: "");
            json_put_owned(object, "place", describe_frame_place(&source));
            json_put_text(object, "module", source.module->name ?: "");
            json_put_number(numbers, NULL, json_object_array_length(locations));
            json_put(locations, NULL, json_sealed(object));
        }
    }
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

json_object *run_document(const struct run *run, size_t top, const char *checkpoint)
{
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
    json_put_text(document, "truncated_stack", TRUNCATED_STACK);
    json_put_number(document, "duration_ns", run_duration(run));
    json_object *processes = json_put_array(document, "processes");
    ARRAY_EACH (process, &run->processes)
        json_put(processes, NULL, json_sealed(process_json(&writer, *process, top, checkpoint)));
    add_frames(document, &run->stacks);
    json_object *stacks = json_put_object(document, "stacks");
    const struct stack_node *nodes = run->stacks.nodes.items;
    json_put_column(stacks, "parent", i, run->stacks.nodes.count, nodes[i].parent);
    json_put_column(stacks, "frame", i, run->stacks.nodes.count, nodes[i].frame);
    return document;
}

#include "output/heap_json.h"

#include "base/short_name.h"
#include "model/user_frame.h"
#include "output/words.h"

void json_writer_free(struct json_writer *writer)
{
    ARRAY_EACH (frame, &writer->frames)
        json_object_put(*frame);
    array_free(&writer->frames);
}

static void add_dropped(json_object *object, const struct run *run)
{
    json_put_number(object, "max_size_bytes", run->dropped.max_bytes);
    json_put_number(object, "until_us", run_time(run, run->dropped.stamp) / 1000);
    json_put_number(object, "allocations", run->dropped.allocations);
    json_object *programs = json_put_array(object, "programs");
    ARRAY_EACH (program, &run->dropped.programs) {
        json_object *item = json_put_object(programs, NULL);
        json_put_text(item, "program", program->path);
        json_put_number(item, "images", program->images);
        json_put_number(item, "allocations", program->allocations);
        json_put_number(item, "allocated_bytes", program->allocated_bytes);
        json_put_number(item, "peak_bytes", program->peak_bytes);
    }
}

json_object *json_document(const struct run *run)
{
    json_object *document = json_new_object();
    json_put_number(document, "schema", JSON_SCHEMA);
    json_put_bool(document, "complete", run_complete(run));
    json_put_texts(document, "incomplete_reasons", &run->gaps);
    if (run->dropped.max_bytes)
        add_dropped(json_put_object(document, "dropped"), run);
    return document;
}

void json_add_identity(json_object *object, const struct process *process)
{
    json_put_number(object, "pid", process->facts.pid);
    json_put_texts(object, "command", &process->command);
}

void json_add_owners(json_object *object, const struct process *process)
{
    json_object *owners = json_put_object(object, "owners");
    ARRAY_EACH (owner, &process->owners)
        json_add_figures(json_put_object(owners, owner->name), owner_figures, process, owner);
}

void json_add_site_figures(json_object *object, const struct tally *site)
{
    json_put_number(object, "allocations", site->allocated.blocks);
    json_put_number(object, "allocated_bytes", site->allocated.bytes);
    json_put_number(object, "bytes_at_peak", site->at_peak.bytes);
    json_put_number(object, "unfreed_bytes", site->live.bytes);
}

/* The functions of a stack's innermost frame. */
static json_object *functions_at(const struct stacks *stacks, uint32_t stack)
{
    json_object *functions = json_new_array();
    struct source_frame frame = {.inlined = true};
    for (struct stack_cursor cursor = {stacks, .stack = stack};
         frame.inlined && stack_next(&cursor, &frame);) {
        json_object *object = json_new_object();
        json_put_text(object, "function", frame.location.function ?: "");
        json_put_owned(object, "short_name", short_function_name(frame.location.function ?: ""));
        json_put_text(object, "file", frame.location.file ?: "");
        json_put_number(object, "line", frame.location.line);
        json_put_text(object, "module", frame.module->name ?: "");
        json_put_number(object, "offset", frame.address);
        json_put_bool(object, "inlined", frame.inlined);
        if (frame_is_python(&frame))
            json_put_text(object, "language", "python");
        json_put(functions, NULL, json_sealed(object));
    }
    return functions;
}

void json_add_stack(struct json_writer *writer, json_object *object, uint32_t stack)
{
    const struct stacks *stacks = &writer->run->stacks;
    struct user_frame user = user_frame(stacks, stack);
    if (writer->for_page) {
        json_put_number(object, "stack", stack);
        json_put_number(object, "user_frame", user.index);
        return;
    }
    if (user.found)
        json_put_number(object, "user_frame", user.index);
    else
        json_put_text(object, "user_frame", NULL);
    json_object *frames = json_put_array(object, "frames");
    for (; stack >= STACK_FIRST; stack = stacks->nodes.items[stack].parent) {
        json_object **functions = array_at(&writer->frames, stacks->nodes.items[stack].frame);
        *functions = *functions ?: functions_at(stacks, stack);
        for (size_t i = 0; i < json_object_array_length(*functions); i++)
            json_put(frames, NULL, json_object_get(json_object_array_get_idx(*functions, i)));
    }
    json_put_bool(object, "truncated", stack == STACK_TRUNCATED);
}

void json_add_origin(struct json_writer *writer, json_object *object, const struct origin *origin)
{
    json_put_text(object, "owner", origin->owner);
    json_put_text(object, "phase", origin->phase);
    if (origin->inherited)
        json_put_bool(object, "inherited", true);
    json_add_stack(writer, object, origin->stack);
}

void json_add_amount(json_object *object, const char *prefix, struct amount amount)
{
    AUTO_FREE char *blocks = format_string("%sblocks", prefix);
    AUTO_FREE char *bytes = format_string("%sbytes", prefix);
    json_put_number(object, blocks, amount.blocks);
    json_put_number(object, bytes, amount.bytes);
}

void json_put_owned(json_object *parent, const char *key, char *text)
{
    json_put_text(parent, key, text);
    free(text);
}

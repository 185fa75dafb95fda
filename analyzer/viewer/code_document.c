#include "viewer/code_document.h"

#include "base/short_name.h"
#include "model/namesakes.h"
#include "model/user_frame.h"
#include "output/heap_json.h"
#include "output/words.h"

/* Each is left out if it equals the one before. */
static void add_shorter_names(json_object *object, const char *function)
{
    AUTO_FREE char *shorter = short_function_name(function), *bare = bare_function_name(function);
    if (strcmp(shorter, function) != 0)
        json_put_text(object, "short_name", shorter);
    if (strcmp(bare, shorter) != 0)
        json_put_text(object, "bare_name", bare);
}

static json_object *location_json(const struct source_frame *source, enum code_role role,
                                  const char *home)
{
    json_object *object = json_new_object();
    json_put_owned(object, "function", frame_name(source));
    if (source->location.function)
        add_shorter_names(object, source->location.function);
    else
        json_put_bool(object, "nameless", true);
    if (home)
        json_put_text(object, "home", home);
    json_put_number(object, "role", role);
    if (role_is_folded(role))
        json_put_bool(object, "folded", true);
    json_put_text(object, "file", source->location.file ?: "");
    json_put_number(object, "line", source->location.line);
    json_put_owned(object, "place", describe_frame_place(source));
    json_put_text(object, "module", source->module->name ?: "");
    return json_sealed(object);
}

static void add_frames(json_object *document, const struct stacks *stacks)
{
    CLEANUP(namesakes_free) struct namesakes namesakes = namesakes_find(stacks);
    json_object *locations = json_put_array(document, "locations"),
                *frames = json_put_array(document, "frames");
    ARRAY_EACH (frame, &stacks->frames) {
        json_object *numbers = json_put_array(frames, NULL);
        for (uint32_t i = 0; i < frame_function_count(frame); i++) {
            struct source_frame source = frame_function(stacks, frame, i);
            json_put_number(numbers, NULL, json_object_array_length(locations));
            json_put(locations, NULL,
                     location_json(&source, frame_role(stacks, frame, i),
                                   namesakes_home(&namesakes, frame, i)));
        }
    }
}

void add_code(json_object *document, const struct run *run)
{
    json_put_text(document, "truncated_stack", TRUNCATED_STACK);
    add_frames(document, &run->stacks);
    json_object *stacks = json_put_object(document, "stacks");
    const struct stack_node *nodes = run->stacks.nodes.items;
    json_put_column(stacks, "parent", i, run->stacks.nodes.count, nodes[i].parent);
    json_put_column(stacks, "frame", i, run->stacks.nodes.count, nodes[i].frame);
    json_put_column(stacks, "folds", i, run->stacks.has_python ? run->stacks.nodes.count : 0,
                    stack_folds(&run->stacks, i));
}

void add_hidden(json_object *document, const struct stacks *stacks, const filter *terms,
                const struct breakdown *breakdown)
{
    CLEANUP(hiding_free) struct hiding hiding = hiding_of(terms);
    CLEANUP(hidden_functions_free) struct hidden_functions hidden = {0};
    json_object *list = json_put_array(document, "hidden");
    size_t number = 0;
    ARRAY_EACH (frame, &stacks->frames) {
        for (uint32_t i = 0; i < frame_function_count(frame); i++, number++) {
            if (hiding_covers(&hiding, stacks, frame, i)) {
                json_put_number(list, NULL, number);
                *map_slot(&hidden.pairs, map_pair(frame - stacks->frames.items, i)) = 1;
            }
        }
    }
    json_put_column(json_child(document, "sites"), "user_frame", i, breakdown->sites.list.count,
                    user_frame_among(stacks, breakdown->sites.list.items[i].key, &hidden).index);
}

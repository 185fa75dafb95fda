#include "viewer/checkpoint_document.h"

#include "output/chain_json.h"
#include "output/words.h"

struct question page_question(size_t top)
{
    return (struct question){top, .extras = EXTRA_HOLDERS | EXTRA_GROWTH};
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

void add_checkpoints(struct json_writer *writer, json_object *object, const struct process *process,
                     const struct page_source *source)
{
    const char *wanted = source->checkpoint;
    json_object *checkpoints = json_put_array(object, "checkpoints");
    const struct checkpoint *asked = wanted ? process_fullest_checkpoint(process, wanted) : NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        json_object *item = checkpoint_json(writer, process, checkpoint, source->top);
        json_put_bool(item, "asked", checkpoint == asked);
        json_put(checkpoints, NULL, json_sealed(item));
    }
}

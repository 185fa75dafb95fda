#include "output/chain_json.h"

#include "output/chain_words.h"

static const char *const holder_kinds[] = {
    [HOLDER_NAMED] = "root",
    [HOLDER_GLOBAL] = "global",
    [HOLDER_THREAD_LOCAL] = "thread_local",
    [HOLDER_MAPPING] = "mapping",
    [HOLDER_STACK] = "stack",
    [HOLDER_REGISTERS] = "registers",
    [HOLDER_KERNEL] = "kernel",
    [HOLDER_LOADER] = "loader",
    [HOLDER_PIECES] = "pieces",
    [HOLDER_NOTHING] = "nothing",
};

void json_put_holder(struct json_writer *writer, json_object *parent, const char *key,
                     const struct holder *holder)
{
    if (writer->for_page) {
        json_put_owned(parent, key, describe_holder(writer->run, holder));
        return;
    }
    json_object *object = json_put_object(parent, key);
    json_put_text(object, "kind", holder_kinds[holder->kind]);
    json_put_text(object, "name", holder->name);
    if (holder->module)
        json_put_text(object, "module", holder->module);
    if (holder->tid)
        json_put_number(object, "tid", holder->tid);
    if (holder->kind == HOLDER_MAPPING)
        json_add_stack(writer, object, holder->stack);
}

static void add_chain(struct json_writer *writer, json_object *object, const struct chain *chain)
{
    json_put_number(object, "count", chain->ends.blocks);
    json_put_number(object, "bytes", chain->ends.bytes);
    json_put_number(object, "hits", chain->hits);
    json_put_number(object, "shortest", chain->shortest);
    json_put_number(object, "longest", chain->longest);
    json_put_holder(writer, object, "root", &chain->root);
    json_object *others = json_put_array(object, "other_roots");
    ARRAY_EACH (holder, &chain->other_roots)
        json_put_holder(writer, others, NULL, holder);

    json_object *steps = json_put_array(object, "steps");
    ARRAY_EACH (step, &chain->steps) {
        json_object *item = json_put_object(steps, NULL);
        json_put_number(item, "size", step->size);
        json_put_number(item, "pointer_offset", step->offset);
        json_put_number(item, "target_offset", step->interior);
        json_put_number(item, "repeats", step->repeats);
        json_put_number(item, "skipped_before", step->skipped);
        json_add_origin(writer, item, &step->origin);
        if (writer->for_page) {
            json_put_owned(item, "title", describe_step(step));
            json_put_bool(item, "shows_offset", step_shows_offset(chain, step));
        }
    }
    if (writer->for_page)
        json_put_owned(object, "title", describe_chain(chain));
}

void json_add_chains(struct json_writer *writer, json_object *object, const struct chains *chains)
{
    json_put_number(object, "shapes", chains->shapes);
    json_object *list = json_put_array(object, "chains");
    ARRAY_EACH (chain, &chains->list)
        add_chain(writer, json_put_object(list, NULL), chain);
    if (writer->for_page)
        json_put_owned(object, "left_out", describe_chains_left_out(chains));
}

#include "output/chain_json.h"

#include "output/chain_rows.h"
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
    [HOLDER_EXEMPTION] = "exemption",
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
    if (holder->function)
        json_put_text(object, "function", holder->function);
    if (holder->variable)
        json_put_text(object, "variable", holder->variable);
    if (holder->type && holder->type->name)
        json_put_text(object, "type", holder->type->name);
    if (holder->kind == HOLDER_MAPPING)
        json_add_stack(writer, object, holder->stack);
}

static void add_pointer(json_object *object, const struct pointer_facts *pointer)
{
    json_put_text(object, "member", pointer->member && *pointer->member ? pointer->member : NULL);
    json_put_text(object, "container", pointer->container);
    json_put_number(object, "pointer_offset", pointer->offset);
    json_put_number(object, "target_offset", pointer->interior);
}

static void add_steps(struct json_writer *writer, json_object *object, const step_list *steps,
                      const struct closing_edge *closing)
{
    json_object *list = json_put_array(object, "steps");
    ARRAY_EACH (step, steps) {
        json_object *item = json_put_object(list, NULL);
        json_put_number(item, "size", step->size);
        json_put_text(item, "type", step->type);
        add_pointer(item, &step->pointer);
        json_put_number(item, "repeats", step->repeats);
        json_put_number(item, "skipped_before", step->skipped);
        json_add_origin(writer, item, &step->origin);
    }
    if (closing->length) {
        json_object *edge = json_put_object(object, "closing_edge");
        add_pointer(edge, &closing->pointer);
        json_put_number(edge, "loop_blocks", closing->length);
    }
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
    add_steps(writer, object, &chain->steps, &chain->closing);
}

/* The page draws the rows that the terminal prints. */
static void add_rows(struct json_writer *writer, json_object *object, const struct chains *chains)
{
    static const char *const roles[] = {[ROW_ROOT] = "root",
                                        [ROW_BLOCKS] = "blocks",
                                        [ROW_CLOSING] = "closing",
                                        [ROW_SKIPPED] = "skipped",
                                        [ROW_NOTE] = "note"};
    CLEANUP(chain_rows_free) chain_rows rows = chain_rows_make(writer->run, chains);
    json_object *list = json_put_array(object, "tree");
    ARRAY_EACH (row, &rows) {
        json_object *item = json_put_object(list, NULL);
        json_put_text(item, "role", roles[row->role]);
        json_put_number(item, "depth", row->depth);
        json_put_text(item, "pointer", row->pointer);
        json_put_text(item, "title", row->title);
        json_add_amount(item, "own_", row->ends);
        json_add_amount(item, "", row->held);
        if (!row->origin)
            continue;
        json_add_origin(writer, item, row->origin);
        json_put_bool(item, "has_owner_or_phase",
                      row->origin->phase || row->origin->inherited ||
                          strcmp(row->origin->owner, NO_OWNER) != 0);
    }
    json_add_amount(object, "", chains->ends);
    json_put_owned(object, "left_out", describe_chains_left_out(chains));
}

void json_add_chains(struct json_writer *writer, json_object *object, const struct chains *chains)
{
    if (writer->for_page) {
        add_rows(writer, object, chains);
        return;
    }
    json_put_number(object, "shapes", chains->shapes);
    json_object *list = json_put_array(object, "chains");
    ARRAY_EACH (chain, &chains->list)
        add_chain(writer, json_put_object(list, NULL), chain);
}

static void put_cycle(struct json_writer *writer, json_object *list, const struct cycle *cycle)
{
    json_object *object = json_put_object(list, NULL);
    json_put_number(object, "count", cycle->count);
    json_add_amount(object, "", cycle->amount);
    if (writer->for_page) {
        json_put_owned(object, "loss", describe_cycle_loss(cycle));
        CLEANUP(word_list_free) word_list loop = describe_cycle_loop(cycle);
        json_put_texts(object, "loop", &loop);
        json_add_origin(writer, object, &cycle->steps.items->origin);
        return;
    }
    json_add_amount(object, "behind_", cycle->behind);
    json_put_texts(object, "types", &cycle->types);
    add_steps(writer, object, &cycle->steps, &cycle->closing);
}

void json_add_cycles(struct json_writer *writer, json_object *object, const cycle_list *cycles,
                     size_t top)
{
    json_object *list = json_put_array(object, "cycles");
    for (size_t i = 0; i < shown_of(cycles->count, top); i++)
        put_cycle(writer, list, &cycles->items[i]);
}

/* The part of a checkpoint's document that the Types tab draws. */
#include "model/details.h"
#include "output/holder_words.h"
#include "viewer/checkpoint_document.h"

static const struct {
    const char *title, *meaning;
} sources[TYPE_SOURCES] = {
    [SOURCE_LIBRARY_CALL] = {"library call",
                             "a library's function that allocates this type is on the stack"},
    [SOURCE_RESULT] = {"new pointer",
                       "the new pointer goes to a variable, member or result of this type"},
    [SOURCE_VTABLE] = {"vtable", "the block starts with this class's vtable pointer"},
    [SOURCE_POINTER] = {"pointer to it",
                        "a typed variable, member or container points at the block"},
    [SOURCE_PEERS] = {"like blocks", "other blocks of the same call site and size have this type"},
    [SOURCE_PYTHON] = {"Python object",
                       "the block is an object that names its type, or is part of one"},
};

static json_object *put_type(struct json_writer *writer, json_object *list,
                             const struct type_share *share, uint64_t bytes_before)
{
    json_object *object = json_put_object(list, NULL);
    json_put_type(writer, object, share->name);
    json_add_amount(object, "", share->amount);
    json_put_number(object, "retained_bytes", share->retained_bytes);
    json_put_number(object, "bytes_before", bytes_before);
    return object;
}

static void add_detail(struct json_writer *writer, json_object *object,
                       const struct type_detail *detail)
{
    json_put_column(object, "sources", i, TYPE_SOURCES, detail->blocks_by_source[i]);
    json_put_number(object, "line_count", detail->line_count);
    json_object *lines = json_put_array(object, "lines");
    ARRAY_EACH (line, &detail->lines) {
        json_object *item = json_put_object(lines, NULL);
        json_add_amount(item, "", line->amount);
        json_add_stack(writer, item, line->stack);
    }
    json_put_number(object, "holder_count", detail->holder_count);
    json_object *holders = json_put_array(object, "holders");
    ARRAY_EACH (holder, &detail->holders) {
        json_object *item = json_put_object(holders, NULL);
        json_add_amount(item, "", holder->amount);
        add_member_words(writer->run, item, &holder->nearest);
        if (holder->is_nested)
            json_put_owned(item, "under", describe_member(writer->run, &holder->credited));
    }
}

/* Maps each type's name to its index plus one. */
static struct map index_of(const type_shares *types)
{
    struct map index = {0};
    ARRAY_EACH (share, types)
        *map_slot(&index, (uintptr_t)share->name) = share - types->items + 1;
    return index;
}

static struct type_share share_named(const type_shares *types, const struct map *index,
                                     const char *name)
{
    uint32_t number = map_get(index, (uintptr_t)name);
    return number ? types->items[number - 1] : (struct type_share){.name = name};
}

/* It lists the types that are listed at either checkpoint, so that one that has gone is seen. */
static void add_rows(struct json_writer *writer, json_object *object, const struct details *details,
                     const type_shares *before)
{
    const type_shares *now = &details->all_types;
    struct map index_now = index_of(now), index_before = index_of(before);
    json_object *list = json_put_array(object, "list");
    size_t unlisted = now->count - details->types.count;
    ARRAY_EACH (detail, &details->types) {
        struct type_share earlier = share_named(before, &index_before, detail->share.name);
        add_detail(writer, put_type(writer, list, &detail->share, earlier.amount.bytes), detail);
    }
    uint64_t bytes_before = 0;
    ARRAY_EACH (earlier, before) {
        struct type_share share = share_named(now, &index_now, earlier->name);
        bytes_before += earlier->amount.bytes;
        if (earlier->is_listed && !share.is_listed) {
            put_type(writer, list, &share, earlier->amount.bytes);
            unlisted -= share.amount.blocks > 0;
        }
    }
    json_put_number(object, "unlisted", unlisted);
    json_put_number(object, "bytes_before", bytes_before);
    map_free(&index_now);
    map_free(&index_before);
}

void add_types_tab(struct json_writer *writer, json_object *object, const struct process *process,
                   const struct checkpoint *checkpoint)
{
    json_object *types = json_put_object(object, "types");
    json_put_owned(types, "share", describe_typed_share(checkpoint));
    json_put_owned(types, "note", describe_untyped(writer->run, checkpoint));
    json_object *list = json_put_array(types, "sources");
    for (enum type_source source = 0; source < TYPE_SOURCES; source++) {
        json_object *item = json_put_object(list, NULL);
        json_put_text(item, "title", sources[source].title);
        json_put_text(item, "meaning", sources[source].meaning);
    }
    uint32_t since = checkpoint->difference.since;
    const struct checkpoint *earlier = since ? &process->checkpoints.items[since - 1] : NULL;
    bool is_compared = earlier && !earlier->error && earlier->details;
    json_put_bool(types, "is_compared", is_compared);
    add_rows(writer, types, checkpoint->details,
             is_compared ? &earlier->details->all_types : &(type_shares){0});
}

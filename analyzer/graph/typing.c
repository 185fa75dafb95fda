#include "graph/typing_state.h"

struct typing *typing_new(struct names *names)
{
    struct typing *typing = allocate(1, sizeof *typing);
    typing->names = names;
    array_add(&typing->shaped);
    return typing;
}

void typing_free(struct typing *typing)
{
    if (!typing)
        return;
    array_free(&typing->vtables);
    free(typing->fields);
    free(typing->certainties);
    free(typing->sources);
    array_free(&typing->shaped);
    map_free(&typing->number_by_shape);
    map_free(&typing->headers);
    array_free(&typing->members);
    map_free(&typing->member_by_path);
    array_free(&typing->objects);
    array_free(&typing->attributes);
    array_free(&typing->named_words);
    array_free(&typing->parts);
    map_free(&typing->attribute_index);
    map_free(&typing->part_index);
    free(typing->attribute_by_edge);
    free(typing);
}

void typing_add_vtable(struct graph *graph, uint32_t block, const struct type *type)
{
    if (type && type->name)
        array_push(&graph->typing->vtables, {block, type});
}

static bool has_evidence(const struct graph *graph)
{
    bool any = graph->typing->vtables.count || graph->typing->objects.count;
    ARRAY_EACH (evidence, &graph->evidence)
        any |= evidence->count > 0;
    ARRAY_EACH (holder, &graph->holders)
        any |= holder->type != NULL;
    return any;
}

void typing_find(struct graph *graph)
{
    struct typing *typing = graph->typing;
    if (!has_evidence(graph))
        return;
    graph->type_of = allocate(graph->block_count, sizeof *graph->type_of);
    typing->certainties = allocate(graph->block_count, sizeof *typing->certainties);
    typing->sources = allocate(graph->block_count, sizeof *typing->sources);
    typing_by_sites(graph);
    typing_by_vtables(graph);
    typing_by_owners(graph);
    typing_by_pointers(graph);
    typing_by_objects(graph);
    array_free(&typing->vtables);
}

uint32_t typing_number_of(struct typing *typing, struct shaped_type shaped)
{
    if (!shaped.type || !shaped.type->name)
        return 0;
    uint32_t *number = map_slot(&typing->number_by_shape, (uintptr_t)shaped.type + shaped.form);
    if (!*number) {
        *number = typing->shaped.count;
        array_push(&typing->shaped, shaped);
    }
    return *number;
}

enum type_source typing_source(const struct graph *graph, uint32_t block)
{
    return graph->typing->sources[block];
}

const struct type *typing_layout(const struct graph *graph, uint32_t block)
{
    return typing_of_node(graph, block).type;
}

uint32_t typing_count(const struct graph *graph)
{
    return graph->typing->shaped.count;
}

static const char *only_payload(const struct type *part)
{
    const struct type *payload = NULL;
    size_t count = 0;
    ARRAY_EACH (member, &part->members) {
        payload = member->is_payload ? member->type : payload;
        count += member->is_payload;
    }
    return count == 1 && payload && payload->kind != TYPE_ARRAY ? payload->name : NULL;
}

struct block_type typing_describe(const struct graph *graph, uint32_t number)
{
    static const char *const prefixes[] = {
        [FORM_WHOLE] = "", [FORM_ARRAY] = "array of ", [FORM_START] = "starts with "};
    const struct shaped_type *shaped = &graph->typing->shaped.items[number];
    const struct type *type = shaped->type;
    if (!type)
        return (struct block_type){0};
    bool is_part = type->flags & TYPE_PART;
    /* A part's name already says what it is, as "std::unordered_map buckets" does. */
    const char *prefix =
        is_part && shaped->form == FORM_ARRAY && is_plain(type) ? "" : prefixes[shaped->form];
    return (struct block_type){
        *prefix ? names_format(graph->typing->names, "%s%s", prefix, type->name) : type->name,
        type->name,
        is_part && shaped->form == FORM_WHOLE ? only_payload(type) : NULL,
        is_part,
        is_part && type->flags & TYPE_SINGLE,
        shaped->form == FORM_ARRAY,
        type,
        type->python == PYTHON_ATTRIBUTES
            ? typing_number_of(graph->typing, (struct shaped_type){type->target, FORM_WHOLE})
            : number};
}

struct shaped_type shaped_from(const struct type *type)
{
    return type->kind == TYPE_ARRAY ? (struct shaped_type){type->target, FORM_ARRAY}
                                    : (struct shaped_type){type, FORM_WHOLE};
}

bool size_fits(const struct type *type, uint64_t size)
{
    uint64_t tail;
    return (size && size == type->size) || (type_tail(type, &tail) && size >= tail);
}

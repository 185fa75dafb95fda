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
    free(typing->numbers);
    free(typing->certainties);
    array_free(&typing->shaped);
    map_free(&typing->number_by_shape);
    map_free(&typing->headers);
    array_free(&typing->members);
    map_free(&typing->member_by_path);
    free(typing);
}

void typing_add_vtable(struct graph *graph, uint32_t block, const struct type *type)
{
    if (type && type->name)
        array_push(&graph->typing->vtables, {block, type});
}

static bool has_evidence(const struct graph *graph)
{
    bool any = graph->typing->vtables.count;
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
    typing->numbers = allocate(graph->block_count, sizeof *typing->numbers);
    typing->certainties = allocate(graph->block_count, sizeof *typing->certainties);
    typing_by_sites(graph);
    typing_by_vtables(graph);
    typing_by_owners(graph);
    typing_by_pointers(graph);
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

uint32_t typing_number(const struct graph *graph, uint32_t block)
{
    assert(block < graph->block_count);
    return graph->typing->numbers ? graph->typing->numbers[block] : 0;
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
        shaped->form == FORM_ARRAY};
}

struct shaped_type typing_of_node(const struct graph *graph, uint32_t node)
{
    if (node < graph->block_count)
        return graph->typing->shaped.items[typing_number(graph, node)];
    return (struct shaped_type){
        .type = node < graph_apex(graph) ? graph_holder_at(graph, node)->type : NULL};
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

/* The type to look a field up in, which for an array is made in `room`. Null if there is none. */
static const struct type *layout_at(struct shaped_type shaped, uint64_t offset, struct type *room)
{
    if (!shaped.type || shaped.form == FORM_WHOLE)
        return shaped.type;
    if (shaped.form == FORM_START)
        return offset < shaped.type->size ? shaped.type : NULL;
    *room = (struct type){.kind = TYPE_ARRAY, .target = (struct type *)shaped.type};
    return room;
}

struct field shaped_field(struct shaped_type shaped, uint64_t offset)
{
    struct type array;
    return type_field(layout_at(shaped, offset, &array), offset);
}

/* The path is empty both where the pointer is all there is, and where nothing is known. */
static bool has_member(const struct field *field)
{
    return field->path_key || field->pointer || field->container || field->is_link;
}

static const char *path_at(const struct graph *graph, uint32_t source, uint64_t offset,
                           bool indexes)
{
    struct type array;
    AUTO_FREE char *path =
        type_field_path(layout_at(typing_of_node(graph, source), offset, &array), offset, indexes);
    return names_keep(graph->typing->names, path);
}

static bool points_at_its_type(const struct graph *graph, const struct type *pointer,
                               const struct edge *edge)
{
    const struct type *actual = typing_of_node(graph, edge->target).type;
    const struct type *declared =
        pointer && pointer->target ? shaped_from(pointer->target).type : NULL;
    return actual && declared &&
           (!graph_offsets(graph, edge).interior || pointer->flags & TYPE_INTERIOR) &&
           type_starts_with(actual, declared);
}

static const char *own_member(struct typing *typing, const struct field *field)
{
    const char **member = array_keyed(&typing->members, &typing->member_by_path,
                                      field->path_key + (uintptr_t)field->owner);
    if (!*member) {
        AUTO_FREE char *path = type_field_path(field->owner, field->owner_offset, false);
        *member = names_keep(typing->names, path);
    }
    return *member;
}

struct edge_place typing_place(const struct graph *graph, uint32_t source, const struct edge *edge)
{
    struct typing *typing = graph->typing;
    struct shaped_type shaped = typing_of_node(graph, source);
    if (!shaped.type)
        return (struct edge_place){0};
    uint64_t offset = graph_offsets(graph, edge).offset;
    struct field field = shaped_field(shaped, offset);
    if (!has_member(&field))
        return (struct edge_place){.is_scalar = field.is_scalar};
    const char **member = array_keyed(&typing->members, &typing->member_by_path, field.path_key);
    *member = *member ?: path_at(graph, source, offset, false);
    unsigned flags = field.container ? field.container->flags : 0;
    const char *path = *member;
    return (struct edge_place){path,
                               field.container ? field.container->name : NULL,
                               flags & TYPE_SINGLE,
                               flags & TYPE_WEAK,
                               field.is_link,
                               points_at_its_type(graph, field.pointer, edge),
                               field.owner ? field.owner->name : NULL,
                               field.owner ? own_member(typing, &field) : NULL,
                               field.is_scalar};
}

const char *typing_member(const struct graph *graph, uint32_t source, const struct edge *edge)
{
    uint64_t offset = graph_offsets(graph, edge).offset;
    struct field field = shaped_field(typing_of_node(graph, source), offset);
    return has_member(&field) ? path_at(graph, source, offset, true) : NULL;
}

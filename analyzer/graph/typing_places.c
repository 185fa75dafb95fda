/* Says what is at an offset in a typed block or variable: which member, and what kind of pointer.
 */
#include "format/hash.h"
#include "graph/typing_state.h"

enum {
    CACHED_FIELDS = 1 << 12
};

struct cached_field {
    struct shaped_type shaped;
    uint64_t offset;
    struct field field;
    bool has_place;
    struct edge_place place;
};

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

/* Millions of pointers are in a few thousand fields, so the recent ones are kept. */
static struct cached_field *look_up(struct typing *typing, struct shaped_type shaped,
                                    uint64_t offset)
{
    if (shaped.form == FORM_ARRAY && shaped.type->size >= sizeof(void *))
        offset %= shaped.type->size;
    typing->fields = typing->fields ?: allocate(CACHED_FIELDS, sizeof *typing->fields);
    struct cached_field *cached =
        &typing->fields[(hash_number((uintptr_t)shaped.type + shaped.form) +
                         offset / sizeof(void *)) %
                        CACHED_FIELDS];
    if (cached->shaped.type != shaped.type || cached->shaped.form != shaped.form ||
        cached->offset != offset) {
        struct type array;
        *cached = (struct cached_field){
            shaped, offset, .field = type_field(layout_at(shaped, offset, &array), offset)};
    }
    return cached;
}

struct field typing_field(const struct graph *graph, uint32_t node, uint64_t offset)
{
    struct shaped_type shaped = typing_of_node(graph, node);
    return shaped.type ? look_up(graph->typing, shaped, offset)->field : (struct field){0};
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

bool typing_agrees(const struct graph *graph, const struct edge_place *place,
                   const struct edge *edge)
{
    const struct type *pointer = place->pointer;
    if (!pointer || !pointer->target ||
        (graph_offsets(graph, edge).interior && !(pointer->flags & TYPE_INTERIOR)))
        return false;
    const struct type *declared = shaped_from(pointer->target).type;
    const struct type *actual = typing_of_node(graph, edge->target).type;
    return actual && declared && type_starts_with(actual, declared);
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

static struct edge_place place_of(const struct graph *graph, uint32_t source, uint64_t offset,
                                  const struct field *field)
{
    struct typing *typing = graph->typing;
    if (!has_member(field))
        return (struct edge_place){.is_scalar = field->is_scalar};
    const char **member = array_keyed(&typing->members, &typing->member_by_path, field->path_key);
    const char *path = *member = *member ?: path_at(graph, source, offset, false);
    unsigned flags = field->container ? field->container->flags : 0;
    return (struct edge_place){.member = path,
                               .container = field->container ? field->container->name : NULL,
                               .owner = field->owner ? field->owner->name : NULL,
                               .own_member = field->owner ? own_member(typing, field) : NULL,
                               .pointer = field->pointer,
                               .is_single = flags & TYPE_SINGLE,
                               .is_weak = flags & TYPE_WEAK,
                               .is_link = field->is_link,
                               .is_scalar = field->is_scalar};
}

struct edge_place typing_place(const struct graph *graph, uint32_t source, const struct edge *edge)
{
    struct edge_place python;
    if (graph->typing->python_types && typing_python_place(graph, source, edge, &python))
        return python;
    struct shaped_type shaped = typing_of_node(graph, source);
    if (!shaped.type)
        return (struct edge_place){0};
    struct cached_field *cached = look_up(graph->typing, shaped, graph_offsets(graph, edge).offset);
    if (!cached->has_place)
        cached->place = place_of(graph, source, cached->offset, &cached->field);
    cached->has_place = true;
    return cached->place;
}

const char *typing_member(const struct graph *graph, uint32_t source, const struct edge *edge)
{
    struct edge_place python;
    if (typing_python_place(graph, source, edge, &python))
        return python.member;
    uint64_t offset = graph_offsets(graph, edge).offset;
    struct field field = typing_field(graph, source, offset);
    return has_member(&field) ? path_at(graph, source, offset, true) : NULL;
}

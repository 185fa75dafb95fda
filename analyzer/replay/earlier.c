#include "replay/earlier.h"

#include "replay/image.h"

enum {
    /* Past these, objects are left to the holder that has no name. */
    HOLDERS_MAX = 1 << 14,
    DEPTH_MAX = 16
};

/* A holder for all the objects that are reached by one path. */
struct path {
    uint32_t node;
    uint32_t parent; /* its index plus one, or 0 if it starts at a variable */
    unsigned depth;
};

struct object {
    uint64_t address;
    uint32_t path; /* its index */
};

struct search {
    struct earlier *earlier;
    struct graph *graph;
    ARRAY(struct path) paths;
    ARRAY(struct object) objects; /* in order of distance from the variables */
    struct map path_by_step, seen;
};

void earlier_free(struct earlier *earlier)
{
    array_free(&earlier->pointers);
    array_free(&earlier->leads);
}

bool earlier_take(struct earlier *earlier, struct spot from, struct earlier_pointer pointer)
{
    const struct graph *graph = earlier->memory->graph;
    if (from.node < graph->block_count)
        return false;
    const struct holder *holder = graph_holder_at(graph, from.node);
    bool has_types = earlier->memory->image->replay->run->type_evidence.types.types.count;
    bool is_earlier = holder_is_earlier(holder);
    if (is_earlier && (pointer.target != NO_NODE || has_types))
        array_push(&earlier->pointers, pointer);
    else if (pointer.target == NO_NODE && has_types && (holder->type || holder_is_local(holder)))
        array_push(&earlier->leads, {from, pointer.value});
    return is_earlier;
}

/* What a field says is at its target, if that can have pointers. Of an array, only the first
 * element is certain to be there. */
static const struct type *pointee_of(const struct field *field)
{
    const struct type *type = field->pointer ? field->pointer->target : NULL;
    if (!type || field->pointer->flags & TYPE_INTERIOR || field->may_be_unused ||
        (field->container && field->container->flags & TYPE_WEAK))
        return NULL;
    type = type->kind == TYPE_ARRAY ? type->target : type;
    return type && type->size && type->name && type->kind >= TYPE_POINTER ? type : NULL;
}

static const struct holder *holder_of(const struct search *search, uint32_t path)
{
    return graph_holder_at(search->graph, search->paths.items[path].node);
}

/* The path to what `from` points at, plus one; or 0. A list or a tree stays on one path. */
static uint32_t extend_path(struct search *search, uint32_t parent, struct holder from,
                            uint64_t offset, const struct type *pointee)
{
    for (uint32_t above = parent; above; above = search->paths.items[above - 1].parent)
        if (holder_of(search, above - 1)->type == pointee)
            return above;
    unsigned depth = parent ? search->paths.items[parent - 1].depth + 1 : 0;
    if (depth == DEPTH_MAX || search->paths.count == HOLDERS_MAX)
        return 0;
    struct names *names = &search->earlier->memory->image->replay->run->names;
    AUTO_FREE char *member = type_field_path(from.type, offset, false);
    const char *variable = names_format(names, "%s%s%s", from.variable ?: from.name,
                                        *member && *member != '[' ? "." : "", member);
    struct holder holder = {HOLDER_MAPPING, .name = names_keep(names, EARLIER_MEMORY),
                            .function = from.function, .variable = variable, .type = pointee};
    array_push(&search->paths, {graph_holder(search->graph, holder), parent, depth});
    return search->paths.count;
}

static void follow(struct search *search, uint32_t parent, const struct holder *from,
                   uint64_t offset, uint64_t value)
{
    struct field field = type_field(from->type, offset);
    const struct type *pointee = pointee_of(&field);
    if (!pointee || (from->staleness == STALE_PLAIN_POINTERS && !field.container) ||
        from->staleness == STALE_ALL || map_get(&search->seen, value))
        return;
    uint64_t step[] = {parent,
                       field.path_key,
                       (uintptr_t)pointee,
                       (uintptr_t)from->name,
                       (uintptr_t)from->variable,
                       (uintptr_t)from->function};
    uint64_t key = hash_bytes(0, step, sizeof step);
    uint32_t path =
        map_get(&search->path_by_step, key) ?: extend_path(search, parent, *from, offset, pointee);
    if (!path)
        return;
    *map_slot(&search->path_by_step, key) = path;
    *map_slot(&search->seen, value) = true;
    array_push(&search->objects, {value, path - 1});
}

static void follow_lead(struct search *search, const struct lead *lead, struct frames *frames)
{
    struct holder root = *graph_holder_at(search->graph, lead->from.node);
    if (root.type && (root.variable || root.kind == HOLDER_GLOBAL))
        follow(search, 0, &root, lead->from.offset, lead->value);
    claim_list claims = {0};
    if (root.kind == HOLDER_STACK)
        frames_claim_stack(frames, root.tid, lead->from.stack_address, &claims);
    else if (root.kind == HOLDER_REGISTERS)
        frames_claim_register(frames, root.tid, lead->value, &claims);
    ARRAY_EACH (claim, &claims)
        if (claim->local && claim->variable)
            follow(search, 0,
                   &(struct holder){root.kind, .function = claim->function,
                                    .variable = claim->variable, .type = claim->local->type,
                                    .staleness = claim->local->staleness},
                   claim->offset, lead->value);
    array_free(&claims);
}

static void add_edge(struct graph *graph, uint32_t holder, const struct earlier_pointer *pointer,
                     uint64_t offset)
{
    uint64_t interior = pointer->value - block_start(&graph->blocks[pointer->target]);
    graph_add_edge(graph, holder, pointer->target, (struct offsets){offset, interior});
}

static void claim_pointers(struct search *search, struct object object)
{
    struct earlier *earlier = search->earlier;
    const struct holder holder = *holder_of(search, object.path);
    struct earlier_pointer *before =
        array_last_at_most(&earlier->pointers, address, object.address - 1);
    for (size_t i = before ? before - earlier->pointers.items + 1 : 0; i < earlier->pointers.count;
         i++) {
        struct earlier_pointer *pointer = &earlier->pointers.items[i];
        uint64_t offset = pointer->address - object.address;
        /* Objects can overlap, as a struct and its member do. The first to be reached has it. */
        if (offset >= holder.type->size || pointer->is_claimed)
            break;
        pointer->is_claimed = true;
        if (pointer->target != NO_NODE)
            add_edge(search->graph, search->paths.items[object.path].node, pointer, offset);
        else
            follow(search, object.path + 1, &holder, offset, pointer->value);
    }
}

/* Globals come before locals, which more often only borrow. */
void earlier_finish(struct earlier *earlier, struct frames *frames)
{
    if (!earlier->pointers.count)
        return;
    struct graph *graph = earlier->memory->graph;
    struct search search = {earlier, .graph = graph};
    size_t done = 0;
    for (int locals = 0; locals <= 1; locals++) {
        ARRAY_EACH (lead, &earlier->leads)
            if (holder_is_local(graph_holder_at(graph, lead->from.node)) == locals)
                follow_lead(&search, lead, frames);
        while (done < search.objects.count)
            claim_pointers(&search, search.objects.items[done++]);
    }
    uint32_t unnamed = memory_map_earlier(earlier->memory);
    ARRAY_EACH (pointer, &earlier->pointers)
        if (!pointer->is_claimed && pointer->target != NO_NODE)
            add_edge(graph, unnamed, pointer, 0);
    array_free(&search.paths);
    array_free(&search.objects);
    map_free(&search.path_by_step);
    map_free(&search.seen);
}

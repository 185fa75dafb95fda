#include "graph/typing_python.h"

#include "base/text.h"
#include "graph/ownership.h"
#include "graph/typing_state.h"

enum {
    HEADER_BYTES = 2 * POINTER_BYTES, /* a count, and then the pointer to the type */
    PREFIX_BYTES_MAX = 64,
    TAG_MAX = POINTER_BYTES - 1, /* a frame's pointer to an object may be this far off */
};

/* By a type's outermost base. */
static const struct {
    const char *base;
    enum python_form form;
} forms[] = {
    {"tuple", PYTHON_SEQUENCE},
    {"str", PYTHON_TEXT},
    {"bytes", PYTHON_TEXT},
    {"code", PYTHON_CODE},
    {"frame", PYTHON_FRAME},
    {"generator", PYTHON_FRAME},
    {"coroutine", PYTHON_FRAME},
    {"async_generator", PYTHON_FRAME},
    {"list", PYTHON_CONTAINER},
    {"dict", PYTHON_CONTAINER},
    {"frozendict", PYTHON_CONTAINER},
    {"set", PYTHON_CONTAINER},
    {"frozenset", PYTHON_CONTAINER},
    {"collections.deque", PYTHON_CONTAINER},
    {"weakref", PYTHON_WEAK},
    {"weakproxy", PYTHON_WEAK},
    {"weakcallableproxy", PYTHON_WEAK},
    {"weakref.ReferenceType", PYTHON_WEAK},
    {"weakref.ProxyType", PYTHON_WEAK},
    {"weakref.CallableProxyType", PYTHON_WEAK},
};

static const char *const part_words[] = {[PYTHON_DATA] = "its data",
                                         [PYTHON_ITEMS] = "its items",
                                         [PYTHON_ATTRIBUTES] = "its attributes"};

static struct type *make(struct type_table *table, struct type wanted)
{
    uint64_t fields[] = {wanted.python, wanted.prefix, wanted.target ? wanted.target->key : 0};
    wanted.key = hash_text(hash_bytes(0, fields, sizeof fields), wanted.name) | 1;
    struct type *type = type_table_slot(table, wanted.key);
    if (!type->name)
        *type = wanted;
    return type;
}

const struct type *python_type_make(struct type_table *table, const char *name, const char *base,
                                    uint64_t prefix)
{
    struct type type = {
        .name = name, .python = PYTHON_OBJECT, .prefix = MIN(prefix, PREFIX_BYTES_MAX)};
    type.size = type.prefix + HEADER_BYTES; /* the least: a str has less than its type says */
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        type.python = strcmp(base, forms[i].base) == 0 ? forms[i].form : type.python;
    return make(table, type);
}

void typing_expect_objects(struct graph *graph, struct type_table *table)
{
    graph->typing->python_types = table;
    graph->keeps_interiors = true;
}

bool typing_add_object(struct graph *graph, uint32_t block, const struct type *type)
{
    struct typing *typing = graph->typing;
    if (typing->objects.count && array_last(&typing->objects)->block >= block)
        return false;
    array_push(&typing->objects, {block, type});
    return true;
}

void typing_add_attribute(struct graph *graph, uint64_t address, struct python_name name)
{
    struct typing *typing = graph->typing;
    uint64_t key = hash_number(hash_number((uintptr_t)name.name) + (uintptr_t)name.owner) +
                   name.is_variable + name.is_local;
    struct python_name *attribute = array_keyed(&typing->attributes, &typing->attribute_index, key);
    *attribute = name;
    array_push(&typing->named_words, {address, attribute - typing->attributes.items + 1});
}

static const struct type *python_type_of(const struct graph *graph, uint32_t node)
{
    const struct type *type = typing_of_node(graph, node).type;
    return type && type->python && node < graph->block_count ? type : NULL;
}

static bool is_object(const struct type *type)
{
    return type && type->python < PYTHON_DATA;
}

static const struct python_name *attribute_of(const struct graph *graph, const struct edge *edge)
{
    uint32_t number = graph->typing->attribute_by_edge[edge - graph->edges.items];
    return number ? &graph->typing->attributes.items[number - 1] : NULL;
}

static void name_edges(const struct graph *graph)
{
    struct typing *typing = graph->typing;
    typing->attribute_by_edge = allocate(graph->edges.count, sizeof *typing->attribute_by_edge);
    ARRAY_EACH (word, &typing->named_words) {
        uint32_t block = graph_block_at(graph, word->address & ~PIECE_TAG);
        if (block == NO_NODE)
            continue;
        uint64_t offset = word->address - graph->blocks[block].address;
        uint32_t low = graph->first_edge.items[block], end = graph->first_edge.items[block + 1];
        for (uint32_t high = end; low < high;) {
            uint32_t middle = low + (high - low) / 2;
            if (graph_offsets(graph, &graph->edges.items[middle]).offset < offset)
                low = middle + 1;
            else
                high = middle;
        }
        if (low < end && graph_offsets(graph, &graph->edges.items[low]).offset == offset)
            typing->attribute_by_edge[low] = word->attribute;
    }
    array_free(&typing->named_words);
}

static void set_type(const struct graph *graph, uint32_t block, const struct type *type)
{
    typing_set(graph, block,
               typing_number_of(graph->typing, (struct shaped_type){type, FORM_WHOLE}), SETTLED,
               SOURCE_PYTHON);
}

/* `prefix` is 0 unless the part is an object too, as a dict of attributes is. */
static const struct type *part_of(const struct graph *graph, const struct type *owner,
                                  enum python_form form, uint32_t prefix)
{
    struct typing *typing = graph->typing;
    const struct type **part =
        array_keyed(&typing->parts, &typing->part_index, owner->key + map_pair(prefix, form));
    if (!*part)
        *part =
            make(typing->python_types,
                 (struct type){.name = names_format(typing->names, "%s of %s",
                                                    part_words[form] + strlen("its "), owner->name),
                               .flags = form == PYTHON_DATA ? 0 : TYPE_PART,
                               .target = (struct type *)owner,
                               .python = form,
                               .prefix = prefix});
    return *part;
}

static bool is_dict_pointer(const struct graph *graph, const struct edge *edge)
{
    const struct python_name *attribute = attribute_of(graph, edge);
    return attribute && strcmp(attribute->name, "__dict__") == 0;
}

/* An object's dict, and that dict's table or values, are all its attributes. */
static void type_attributes(const struct graph *graph, const struct object_use *object)
{
    EDGES_EACH (edge, graph, object->block) {
        const struct type *dict = python_type_of(graph, edge->target);
        if (!is_dict_pointer(graph, edge) || (dict && dict->python != PYTHON_CONTAINER))
            continue;
        const struct type *part = part_of(graph, object->type, PYTHON_ATTRIBUTES, 0);
        set_type(graph, edge->target,
                 dict ? part_of(graph, object->type, PYTHON_ATTRIBUTES, dict->prefix) : part);
        EDGES_EACH (inner, graph, edge->target)
            if (dict && !python_type_of(graph, inner->target) &&
                graph_offsets(graph, inner).offset >= dict->prefix + HEADER_BYTES)
                set_type(graph, inner->target, part);
    }
}

/* The nodes of a deque or an OrderedDict lead to more of their own size. */
static void type_linked_items(const struct graph *graph, uint32_t first, const struct type *part)
{
    ARRAY(uint32_t) waiting = {0};
    array_push(&waiting, first);
    while (waiting.count) {
        uint32_t block = waiting.items[--waiting.count];
        EDGES_EACH (edge, graph, block) {
            if (python_type_of(graph, edge->target) || edge->interior ||
                graph->blocks[edge->target].size != graph->blocks[first].size)
                continue;
            set_type(graph, edge->target, part);
            array_push(&waiting, edge->target);
        }
    }
    array_free(&waiting);
}

/* An extension's block keeps the type that its debug info gave it. */
static void type_parts(const struct graph *graph, const struct object_use *object, bool same_line)
{
    const struct type *type = python_type_of(graph, object->block);
    bool is_container = type->python == PYTHON_CONTAINER;
    if (!is_object(type) || type->python == PYTHON_SEQUENCE)
        return;
    EDGES_EACH (edge, graph, object->block) {
        uint32_t target = edge->target;
        const struct type *known = typing_of_node(graph, target).type;
        if (edge->interior || attribute_of(graph, edge) ||
            (known && (known->python || (!is_container && !is_plain(known)))) ||
            graph_offsets(graph, edge).offset < type->prefix + HEADER_BYTES ||
            (same_line &&
             graph_class(graph, target)->user_hash != graph_class(graph, object->block)->user_hash))
            continue;
        const struct type *part =
            part_of(graph, type, is_container ? PYTHON_ITEMS : PYTHON_DATA, 0);
        set_type(graph, target, part);
        if (is_container)
            type_linked_items(graph, target, part);
    }
}

void typing_by_objects(struct graph *graph)
{
    struct typing *typing = graph->typing;
    if (!typing->objects.count)
        return;
    name_edges(graph);
    ARRAY_EACH (object, &typing->objects)
        set_type(graph, object->block, object->type);
    ARRAY_EACH (object, &typing->objects)
        type_attributes(graph, object);
    /* Of several objects that point at a block, one that was made with it is likely its owner. */
    for (int round = 0; round < 2; round++)
        ARRAY_EACH (object, &typing->objects)
            type_parts(graph, object, !round);
    ARRAY_EACH (holder, &graph->holders) {
        EDGES_EACH (edge, graph, graph->block_count + (holder - graph->holders.items)) {
            const struct type *type = python_type_of(graph, edge->target);
            holder->type = holder->is_python && is_object(type) ? type : holder->type;
        }
    }
    array_free(&typing->objects);
}

bool typing_python_place(const struct graph *graph, uint32_t source, const struct edge *edge,
                         struct edge_place *place)
{
    bool is_variable = source >= graph->block_count && graph_holder_at(graph, source)->is_python;
    if (!is_variable && (!graph->typing->attribute_by_edge || !python_type_of(graph, source)))
        return false;
    const struct type *from = python_type_of(graph, source),
                      *to = python_type_of(graph, edge->target);
    *place = (struct edge_place){.member = names_keep(graph->typing->names, ""),
                                 .value_type = is_object(to) ? to->name : NULL,
                                 .is_python = true};
    if (is_variable)
        return true;
    const struct python_name *attribute = attribute_of(graph, edge);
    const struct type *whole = is_object(from) ? from : from->target;
    if (to && !is_object(to) && to->target == whole)
        place->brief = part_words[to->python];
    if (place->brief && to->flags & TYPE_PART) {
        place->is_link = from->flags & TYPE_PART;
    } else if (attribute) {
        place->member = place->own_member = attribute->name;
        place->owner = attribute->owner;
        place->is_variable = attribute->is_variable;
        place->is_local = attribute->is_local;
    } else if (from->python == PYTHON_SEQUENCE || from->python == PYTHON_CONTAINER) {
        place->member = names_keep(graph->typing->names, "[·]");
    }
    return true;
}

/* Before a collected object are the collector's two links. They chain nearly all objects together,
 * and keep none of them alive. */
static unsigned flaws_at_source(const struct graph *graph, const struct type *from,
                                const struct edge *edge)
{
    uint64_t offset = graph_offsets(graph, edge).offset;
    if (attribute_of(graph, edge) || !(is_object(from) || from->prefix))
        return 0;
    if (offset < from->prefix || from->python == PYTHON_WEAK)
        return WEAK_IDLE;
    const struct type *to = python_type_of(graph, edge->target);
    if (from->python == PYTHON_TEXT && offset >= from->prefix + HEADER_BYTES && to &&
        to->target != from)
        return WEAK_IDLE;
    if (from->python == PYTHON_FRAME && !(to && to->python == PYTHON_FRAME))
        return WEAK_INTERIOR;
    return offset < from->prefix + HEADER_BYTES || from->python == PYTHON_CODE ? WEAK_BORROWED : 0;
}

bool typing_python_flaws(const struct graph *graph, uint32_t source, const struct edge *edge,
                         uint8_t *flaws)
{
    if (!graph->typing->attribute_by_edge)
        return false;
    const struct type *from = python_type_of(graph, source),
                      *to = python_type_of(graph, edge->target);
    if (!from && !to)
        return false;
    const struct holder *holder =
        source < graph->block_count ? NULL : graph_holder_at(graph, source);
    /* The interpreter's caches and free lists point at objects that they do not hold. */
    *flaws = from                          ? flaws_at_source(graph, from, edge)
             : holder && holder->is_python ? 0
                                           : WEAK_BORROWED;
    uint64_t interior = graph_offsets(graph, edge).interior, start = to ? to->prefix : 0;
    if (interior < start)
        *flaws |= WEAK_IDLE;
    else if (interior > start + TAG_MAX && !(from && to && to->python == PYTHON_ATTRIBUTES))
        *flaws |= WEAK_INTERIOR;
    return true;
}

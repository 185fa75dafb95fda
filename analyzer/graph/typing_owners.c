/* Holds the types that allocating functions gave against the containers that own the blocks. Such a
 * function may have been merged with one for another type, and Rust's collect may reuse a Vec's
 * buffer for other elements.
 *
 * But a container's pointer may be left over, in a vector's spare capacity, an empty slot or a
 * variable that was moved from, and lead to a block that has been used again. So all the pointers
 * to a block are heard before it is judged, and each counts by how surely it is in use. */
#include "format/hash.h"
#include "graph/typing_state.h"

enum {
    /* A corrected block says other things of what it points at, so all are heard again. */
    ROUNDS_MAX = 4,
    /* Slots may be left over, but hardly this many that lead to the blocks of one stack. */
    SLOTS_ENOUGH = 12,
};

/* Where a container is, from the least sure to the most. */
enum position {
    IN_SLOT, /* of an array or a variant; or in a local that may not be set */
    IN_LOCAL,
    IN_MEMBER, /* or in a global */
};

enum mark {
    SLOT_AGREES = 1 << IN_SLOT,
    LOCAL_AGREES = 1 << IN_LOCAL,
    MEMBER_AGREES = 1 << IN_MEMBER,
    ANY_AGREES = SLOT_AGREES | LOCAL_AGREES | MEMBER_AGREES,
    IN_DOUBT = 8,
    HELD_WEAKLY = 16,
    CONTESTED = 32,
    CORRECTED = 64,
};

/* A container's pointer that gives a block another type than its call did. */
struct objection {
    uint32_t source, block, number;
    enum position position;
    bool is_sure; /* of the type of its source */
};

/* The blocks of a class have one stack, and so, as a rule, one type. */
struct votes {
    uint32_t blocks, confirmed, contested;
};

struct review {
    const struct graph *graph;
    struct typing *typing;
    uint32_t *by_call;   /* by block: the number of the type that its call gave */
    uint8_t *marks;      /* by block */
    struct votes *votes; /* by class */
    ARRAY(struct objection) objections;
    ARRAY(uint32_t) corrected;
};

static struct votes *votes_of(const struct review *review, uint32_t block)
{
    return &review->votes[review->graph->class_of[block]];
}

static struct shaped_type type_by_call(const struct review *review, uint32_t block)
{
    return review->typing->shaped.items[review->by_call[block]];
}

static bool may_be_merged(const struct graph *graph, uint32_t block)
{
    return graph_evidence(graph, graph_class(graph, block))->flags & CALL_MAY_BE_MERGED;
}

/* The field of an edge, if it is a container's own pointer to a block in doubt; else empty. */
static struct field owning_field(const struct review *review, uint32_t source,
                                 const struct edge *edge)
{
    const struct graph *graph = review->graph;
    if (edge->target >= graph->block_count || !(review->marks[edge->target] & IN_DOUBT))
        return (struct field){0};
    struct offsets offsets = graph_offsets(graph, edge);
    struct field field = typing_field(graph, source, offsets.offset);
    bool owns = (field.container || field.is_link) && field.pointer &&
                (!offsets.interior || field.pointer->flags & TYPE_INTERIOR);
    return owns ? field : (struct field){0};
}

/* Its type is null for a pointer that takes any type, as Box<dyn Trait> does. */
static struct shaped_type type_said(const struct field *field)
{
    return field->pointer->target ? shaped_from(field->pointer->target) : (struct shaped_type){0};
}

static bool agrees(struct shaped_type known, struct shaped_type said)
{
    if (!said.type)
        return known.form == FORM_WHOLE;
    return said.form == FORM_ARRAY ? type_same(known.type, said.type)
                                   : type_starts_with(known.type, said.type);
}

/* If the block cannot be what a pointer says, the pointer is left over. */
static bool could_be(const struct review *review, uint32_t block, struct shaped_type said)
{
    struct shaped_type known = type_by_call(review, block);
    uint64_t size = block_extent(&review->graph->blocks[block]);
    if (!said.type || !said.type->name || said.form != known.form ||
        (said.type->flags ^ known.type->flags) & TYPE_PART)
        return false;
    if (said.form == FORM_ARRAY)
        return said.type->size && size % said.type->size == 0;
    return size_fits(said.type, size) && (!known.type->size || said.type->size == known.type->size);
}

/* Merging keeps the size of the elements. Reuse makes them no larger and keeps their alignment,
 * which is a number's size, and a pointer's if they hold one. */
static bool is_likely(const struct review *review, uint32_t block, const struct type *said)
{
    const struct type *known = type_by_call(review, block).type;
    if (!known->size || said->size == known->size)
        return true;
    if (said->size > known->size || known->kind == TYPE_SCALAR)
        return false;
    return said->size % sizeof(uint64_t) == 0 || !holds_pointers(review->graph, block);
}

static void hear(struct review *review, uint32_t source, enum position at_best)
{
    EDGES_EACH (edge, review->graph, source) {
        struct field field = owning_field(review, source, edge);
        /* The nodes of one tree have nothing to tell each other until one is corrected. */
        if (!field.container)
            continue;
        uint32_t block = edge->target;
        struct shaped_type said = type_said(&field);
        enum position position = field.may_be_unused || !said.type ? IN_SLOT : at_best;
        bool is_weak = field.container->flags & TYPE_WEAK;
        review->marks[block] |= is_weak ? HELD_WEAKLY : 0;
        if (agrees(type_by_call(review, block), said))
            review->marks[block] |= is_weak ? 0 : 1 << position;
        else if (could_be(review, block, said) &&
                 (position == IN_MEMBER || is_likely(review, block, said.type)))
            array_push(&review->objections, {source, block, typing_number_of(review->typing, said),
                                             .position = position});
    }
}

static void hear_all(struct review *review)
{
    const struct graph *graph = review->graph;
    review->objections.count = 0;
    for (uint32_t block = 0; block < graph->block_count; block++)
        review->marks[block] &= IN_DOUBT | CORRECTED;
    for (uint32_t block = 0; block < graph->block_count; block++)
        if (review->typing->certainties[block] == SETTLED)
            hear(review, block, IN_MEMBER);
    for (uint32_t node = graph->block_count; node < graph_apex(graph); node++) {
        const struct holder *holder = graph_holder_at(graph, node);
        if (holder->type)
            hear(review, node,
                 holder->staleness == STALE_ALL ? IN_SLOT
                 : holder_is_local(holder)      ? IN_LOCAL
                                                : IN_MEMBER);
    }
}

/* Drops the objections from a value that only weak pointers lead to: it has been destroyed. */
static void weigh_sources(struct review *review)
{
    const struct graph *graph = review->graph;
    size_t kept = 0;
    ARRAY_EACH (objection, &review->objections) {
        uint32_t source = objection->source;
        unsigned marks = source < graph->block_count ? review->marks[source] : 0;
        bool is_owned = !(marks & IN_DOUBT) || marks & (ANY_AGREES | CORRECTED);
        objection->is_sure = is_owned || !may_be_merged(graph, source);
        if (is_owned || !(marks & HELD_WEAKLY))
            review->objections.items[kept++] = *objection;
    }
    review->objections.count = kept;
}

/* Also takes back the last round's verdicts. */
static void count_votes(struct review *review)
{
    const struct graph *graph = review->graph;
    memset(review->votes, 0, graph->classes.count * sizeof *review->votes);
    ARRAY_EACH (objection, &review->objections)
        review->marks[objection->block] |= CONTESTED;
    for (uint32_t block = 0; block < graph->block_count; block++) {
        unsigned marks = review->marks[block] &= ~CORRECTED;
        if (!(marks & IN_DOUBT))
            continue;
        typing_set(review->graph, block, review->by_call[block], SETTLED,
                   source_of_call(graph_evidence(graph, graph_class(graph, block))));
        struct votes *votes = votes_of(review, block);
        votes->blocks++;
        votes->confirmed += (marks & (SLOT_AGREES | MEMBER_AGREES)) != 0;
        votes->contested += (marks & CONTESTED) != 0;
    }
}

static void correct(struct review *review, uint32_t block, uint32_t number)
{
    review->marks[block] |= CORRECTED;
    typing_set(review->graph, block, number, SETTLED, SOURCE_POINTER);
    array_push(&review->corrected, block);
}

/* If one node of a tree or a list was made by merged code, so were the others. */
static void correct_what_they_own(struct review *review)
{
    while (review->corrected.count) {
        uint32_t source = review->corrected.items[--review->corrected.count];
        EDGES_EACH (edge, review->graph, source) {
            struct field field = owning_field(review, source, edge);
            uint32_t block = edge->target;
            if (!field.pointer || review->marks[block] & CORRECTED ||
                (field.is_link ? !agrees(type_by_call(review, block), type_by_call(review, source))
                               : field.may_be_unused))
                continue;
            struct shaped_type said = type_said(&field);
            if (!agrees(type_by_call(review, block), said) && could_be(review, block, said))
                correct(review, block, typing_number_of(review->typing, said));
        }
    }
}

enum verdict {
    CALL_IS_RIGHT,
    UNDECIDED,
    OWNER_IS_RIGHT
};

static enum verdict verdict_on(const struct review *review, const struct objection *objection)
{
    uint32_t block = objection->block;
    unsigned marks = review->marks[block];
    const struct votes *votes = votes_of(review, block);
    if (marks & MEMBER_AGREES)
        return CALL_IS_RIGHT;
    if (objection->position == IN_MEMBER)
        return OWNER_IS_RIGHT;
    if (marks & SLOT_AGREES || (objection->position == IN_SLOT && votes->confirmed))
        return CALL_IS_RIGHT;
    /* Nothing shows whether a variable has been dropped. */
    if (objection->position == IN_LOCAL)
        return UNDECIDED;
    /* A vector of boxes that was emptied leads to whatever was allocated next. */
    bool may_change =
        type_by_call(review, block).form == FORM_ARRAY || may_be_merged(review->graph, block);
    return may_change && votes->contested >= SLOTS_ENOUGH && votes->contested > votes->blocks / 2
               ? OWNER_IS_RIGHT
               : UNDECIDED;
}

static int surest_first(const void *a, const void *b)
{
    const struct objection *x = a, *y = b;
    return COMPARE(x->block, y->block) ?: COMPARE(y->position, x->position);
}

/* Returns a hash of the changes, which is 0 if there is none. */
static uint64_t judge(struct review *review)
{
    const struct shaped_type *shapes = review->typing->shaped.items;
    const struct objection *first = NULL;
    uint64_t changes = 0;
    array_sort(&review->objections, surest_first);
    ARRAY_EACH (objection, &review->objections) {
        first = first && first->block == objection->block ? first : objection;
        enum verdict verdict = verdict_on(review, objection);
        if (verdict == CALL_IS_RIGHT || objection->position != first->position)
            continue;
        if (verdict == UNDECIDED || !objection->is_sure ||
            !type_same(shapes[objection->number].type, shapes[first->number].type))
            typing_set(review->graph, objection->block, 0, DISPUTED, SOURCE_POINTER);
        else if (objection == first)
            correct(review, objection->block, objection->number);
        changes += hash_number((uint64_t)objection->block << 32 |
                               review->graph->type_of[objection->block]) |
                   1;
    }
    correct_what_they_own(review);
    return changes;
}

void typing_by_owners(const struct graph *graph)
{
    const unsigned doubts = CALL_MAY_BE_MERGED | CALL_MAY_BE_RETYPED;
    bool any = false;
    ARRAY_EACH (evidence, &graph->evidence)
        any |= (evidence->flags & doubts) != 0;
    if (!any)
        return;

    struct typing *typing = graph->typing;
    AUTO_FREE uint32_t *by_call = allocate(graph->block_count, sizeof *by_call);
    AUTO_FREE uint8_t *marks = allocate(graph->block_count, sizeof *marks);
    AUTO_FREE struct votes *votes = allocate(graph->classes.count, sizeof *votes);
    for (uint32_t block = 0; block < graph->block_count; block++) {
        by_call[block] = graph->type_of[block];
        if (by_call[block] && graph_evidence(graph, graph_class(graph, block))->flags & doubts)
            marks[block] = IN_DOUBT;
    }

    struct review review = {graph, typing, by_call, marks, .votes = votes};
    uint64_t changes = 0, before = 1;
    for (int round = 0; round < ROUNDS_MAX && changes != before; round++) {
        hear_all(&review);
        weigh_sources(&review);
        count_votes(&review);
        before = changes;
        changes = judge(&review);
    }
    array_free(&review.objections);
    array_free(&review.corrected);
}

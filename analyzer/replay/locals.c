#include "replay/locals.h"

/* What speaks for one copy of a pointer. Each merit outweighs all before it. */
enum merit {
    MERIT_FUNCTION = 1,
    MERIT_TYPE = 2,
    MERIT_NAME = 4,
    MERIT_CONTAINER = 8, /* it is likely the owner, where a plain pointer only borrows */
    MERIT_NOT_RUNTIME = 16,
    MERIT_START = 32, /* an iterator or an end pointer does not point there */
};

/* The best pointer from one thread to one block so far. */
struct choice {
    struct thread_pointer pointer;
    struct claim claim;
    unsigned merits;
    const struct type *pointee; /* what the first typed copy takes the block for */
    bool is_disputed;           /* another takes it for something else, so one of them is stale */
};

void locals_free(struct locals *locals)
{
    frames_free(&locals->frames);
    array_free(&locals->claims);
    array_free(&locals->choices);
    map_free(&locals->choice_by_target);
}

static uint64_t interior_of(const struct graph *graph, const struct thread_pointer *pointer)
{
    return pointer->value - block_start(&graph->blocks[pointer->target]);
}

static unsigned merits_of(const struct claim *claim, const struct field *field, uint64_t interior)
{
    bool by_design = field->pointer && field->pointer->flags & TYPE_INTERIOR;
    return (claim->function ? MERIT_FUNCTION : 0) | (claim->local ? MERIT_TYPE : 0) |
           (claim->variable ? MERIT_NAME : 0) |
           (field->container && claim->local->staleness != STALE_ALL ? MERIT_CONTAINER : 0) |
           (claim->role > ROLE_WRAPPER ? MERIT_NOT_RUNTIME : 0) |
           (!interior || by_design ? MERIT_START : 0);
}

/* Callers lend to what they call, so the outer frame wins. In one frame, a container is moved from
 * an earlier variable into a later one, whereas a plain pointer is first its owner's. */
static bool is_better(const struct claim *claim, unsigned merits, const struct choice *best)
{
    if (merits != best->merits)
        return merits > best->merits;
    if (claim->frame != best->claim.frame)
        return claim->frame > best->claim.frame;
    if (!claim->local || claim->local == best->claim.local)
        return false;
    if (claim->local->depth != best->claim.local->depth)
        return claim->local->depth < best->claim.local->depth;
    return (claim->local > best->claim.local) == !!(merits & MERIT_CONTAINER);
}

/* Anything may be read as bytes or numbers through a plain pointer. */
static void compare_pointee(struct choice *choice, const struct field *field)
{
    const struct type *pointee = field->pointer ? field->pointer->target : NULL;
    pointee = pointee && pointee->kind == TYPE_ARRAY ? pointee->target : pointee;
    if (!pointee || (pointee->kind == TYPE_SCALAR && !field->container))
        return;
    choice->pointee = choice->pointee ?: pointee;
    choice->is_disputed |=
        !type_starts_with(pointee, choice->pointee) && !type_starts_with(choice->pointee, pointee);
}

static void consider(struct choice *choice, const struct thread_pointer *pointer,
                     const struct claim *claim, uint64_t interior)
{
    struct field field =
        claim->local ? type_field(claim->local->type, claim->offset) : (struct field){0};
    unsigned merits = merits_of(claim, &field, interior);
    if (merits & MERIT_START)
        compare_pointee(choice, &field);
    if (choice->pointer.holder && !is_better(claim, merits, choice))
        return;
    choice->pointer = *pointer;
    choice->claim = *claim;
    choice->merits = merits;
}

bool locals_take(struct locals *locals, struct thread_pointer pointer)
{
    const struct holder *holder = graph_holder_at(locals->graph, pointer.holder);
    if (!locals->frames.frames.count || !holder_is_local(holder) || holder->is_python)
        return false;
    locals->claims.count = 0;
    array_add(&locals->claims); /* the thread's own, which names nothing */
    if (holder->kind == HOLDER_STACK)
        frames_claim_stack(&locals->frames, holder->tid, pointer.address, &locals->claims);
    else
        frames_claim_register(&locals->frames, holder->tid, pointer.value, &locals->claims);
    struct choice *choice = array_keyed(&locals->choices, &locals->choice_by_target,
                                        map_pair(holder->tid, pointer.target));
    ARRAY_EACH (claim, &locals->claims)
        consider(choice, &pointer, claim, interior_of(locals->graph, &pointer));
    return true;
}

void locals_finish(struct locals *locals)
{
    struct graph *graph = locals->graph;
    ARRAY(uint8_t) worst = {0}; /* by holder: a variable may be in several frames */
    ARRAY_EACH (choice, &locals->choices) {
        const struct claim *claim = &choice->claim;
        struct holder holder = *graph_holder_at(graph, choice->pointer.holder);
        holder.function = claim->function;
        holder.variable = claim->variable;
        holder.type = claim->local ? claim->local->type : NULL;
        uint32_t node = graph_holder(graph, holder);
        uint8_t *staleness = array_at(&worst, node - graph->block_count);
        if (claim->local)
            raise_to(staleness, choice->is_disputed ? STALE_ALL : claim->local->staleness);
        graph->holders.items[node - graph->block_count].staleness = *staleness;
        graph_add_edge(graph, node, choice->pointer.target,
                       (struct offsets){claim->offset, interior_of(graph, &choice->pointer)});
    }
    array_free(&worst);
}

/* Types blocks by what is known of each alone: the calls that made it, and its vtable. A call's
 * type must fit every block of that call. */
#include "graph/typing_state.h"

/* The blocks of one call. */
struct call {
    const struct stack_evidence *evidence;
    uint64_t least, most, divisor; /* of their sizes */
    bool holds_pointers;
    unsigned array_signs;

    struct shaped_type shaped;
    enum certainty certainty;
    bool may_be_array; /* if the pointers in its blocks say so */
    uint32_t number;
};

unsigned typing_array_signs(const struct graph *graph, uint32_t block, const struct type *element)
{
    enum {
        POINTERS_ENOUGH = 64
    };
    unsigned signs = NO_SIGN, seen = 0;
    EDGES_EACH (edge, graph, block) {
        uint64_t offset = graph_offsets(graph, edge).offset;
        if (offset < element->size)
            continue;
        struct field field = type_field(element, offset % element->size);
        /* A tail of pointers would match any element that is all pointers, so check the target. */
        const struct type *declared = field.pointer ? field.pointer->target : NULL;
        const struct type *actual = typing_of_node(graph, edge->target).type;
        bool differs = declared && actual && declared->kind == TYPE_STRUCT &&
                       !graph_offsets(graph, edge).interior &&
                       !type_starts_with(actual, declared) &&
                       !map_get(&graph->typing->headers, declared->key);
        signs |= field.is_scalar || differs ? SIGN_AGAINST : field.pointer ? SIGN_FOR : NO_SIGN;
        if (++seen == POINTERS_ENOUGH)
            break;
    }
    return signs;
}

static void count_block(const struct graph *graph, struct call *call, uint32_t block)
{
    uint64_t size = block_extent(&graph->blocks[block]);
    call->least = MIN(call->least, size);
    raise_to(&call->most, size);
    for (uint64_t other = size; other && size != call->divisor;) {
        uint64_t rest = call->divisor % other;
        call->divisor = other;
        other = rest;
    }
    call->holds_pointers |= holds_pointers(graph, block);
}

static bool fits_all(const struct type *type, const struct call *call)
{
    return size_fits(type, call->least) && size_fits(type, call->most);
}

static bool divides_all(const struct type *type, const struct call *call)
{
    return type->size && call->divisor % type->size == 0;
}

static void find_headers(struct typing *typing, const struct call *call)
{
    const struct stack_evidence *evidence = call->evidence;
    for (size_t i = 0; i < evidence->count; i++) {
        const struct type *whole = evidence->types[i];
        for (size_t j = 0; j < evidence->count && fits_all(whole, call); j++) {
            const struct type *small = evidence->types[j];
            if (small->kind == TYPE_STRUCT && small->size < whole->size && !is_plain(whole) &&
                !type_starts_with(whole, small))
                *map_slot(&typing->headers, small->key) = 1;
        }
    }
}

/* The better of two types that both fit, or null if they contradict each other. */
static const struct type *outer_of(const struct type *a, const struct type *b)
{
    return type_starts_with(a, b) ? a : type_starts_with(b, a) ? b : NULL;
}

/* How well a type fits a call's blocks. Only the best fitting types are considered. */
enum fit {
    FITS_NOT,
    FITS_AS_BYTES,
    FITS_AS_PLAIN,
    FITS_AT_START,
    FITS_WITH_TAIL,
    FITS_EXACTLY
};

static enum fit fit_of(const struct typing *typing, const struct type *type,
                       const struct call *call)
{
    if (!type || map_get(&typing->headers, type->key))
        return FITS_NOT;
    if (is_plain(type)) {
        if (!divides_all(type, call) || (type->kind == TYPE_SCALAR && call->holds_pointers))
            return FITS_NOT;
        return type->size == 1 ? FITS_AS_BYTES : FITS_AS_PLAIN;
    }
    if (fits_all(type, call))
        return call->least == type->size && call->most == type->size ? FITS_EXACTLY
                                                                     : FITS_WITH_TAIL;
    return type->size && type->size <= call->least ? FITS_AT_START : FITS_NOT;
}

/* A result that reaches types of which neither starts with the other is one or the other, as a
 * branch decides. So one that is merely small enough is not believed. */
static bool has_rival(const struct typing *typing, const struct stack_evidence *evidence,
                      const struct type *chosen)
{
    for (size_t i = 0; i < evidence->count; i++) {
        const struct type *other = shaped_from(evidence->types[i]).type;
        if (other && !is_plain(other) && !outer_of(chosen, other) &&
            !map_get(&typing->headers, other->key))
            return true;
    }
    return false;
}

/* The type that fits best, but for those in `skipped`. Null if there is none, or several. */
static const struct type *best_of(const struct typing *typing, const struct call *call,
                                  unsigned skipped, enum fit *best_fit)
{
    const struct stack_evidence *evidence = call->evidence;
    const struct type *best = NULL;
    *best_fit = FITS_NOT;
    for (size_t i = 0; i < evidence->count; i++) {
        const struct type *type = shaped_from(evidence->types[i]).type;
        enum fit fit = skipped >> i & 1 ? FITS_NOT : fit_of(typing, type, call);
        if (fit > *best_fit)
            best = type;
        else if (fit == *best_fit && best)
            best = outer_of(best, type);
        *best_fit = MAX(*best_fit, fit);
    }
    return best;
}

/* Whether the result reaches a pointer to an array as long as the blocks, as Rust's vec! has. */
static bool is_whole_array(const struct call *call, const struct type *element)
{
    for (size_t i = 0; i < call->evidence->count; i++) {
        const struct type *type = call->evidence->types[i];
        if (type->kind == TYPE_ARRAY && type->size && type->target == element &&
            fits_all(type, call))
            return true;
    }
    return false;
}

static void choose_among_results(const struct typing *typing, struct call *call)
{
    const struct stack_evidence *evidence = call->evidence;
    enum fit best_fit, doubtful_fit;
    const struct type *best = best_of(typing, call, evidence->doubtful, &best_fit);
    /* A doubtful type types no block, but it can contradict another. */
    bool is_unrivalled =
        best == best_of(typing, call, 0, &doubtful_fit) && best_fit >= FITS_WITH_TAIL;
    if (!best || (!is_unrivalled && has_rival(typing, evidence, best)))
        return;

    call->shaped.type = best;
    call->certainty = is_plain(best) ? GUESSED : SETTLED;
    if (is_plain(best)) {
        call->shaped.form = best->size > 1 && fits_all(best, call) ? FORM_WHOLE : FORM_ARRAY;
    } else if (is_whole_array(call, best)) {
        call->shaped.form = FORM_ARRAY;
    } else if (best_fit == FITS_AT_START) {
        bool counted = evidence->flags & CALL_COUNTED && divides_all(best, call);
        call->shaped.form = counted ? FORM_ARRAY : FORM_START;
        call->certainty = counted ? SETTLED : PARTIAL;
        call->may_be_array = !counted && divides_all(best, call);
    }
}

static void take_certain_type(struct call *call)
{
    const struct type *type = call->evidence->types[0];
    struct shaped_type shaped = shaped_from(type);
    if (!shaped.type)
        return;
    bool is_sized = shaped.type->size;
    if (shaped.form == FORM_ARRAY ? is_sized && !divides_all(shaped.type, call)
                                  : is_sized && !fits_all(type, call))
        return;
    call->shaped = shaped;
    call->certainty = SETTLED;
}

void typing_by_sites(const struct graph *graph)
{
    struct typing *typing = graph->typing;
    ARRAY(struct call) calls = {0};
    struct map index = {0};
    AUTO_FREE uint32_t *call_by_class = allocate(graph->classes.count, sizeof *call_by_class);
    ARRAY_EACH (class, &graph->classes) {
        const struct stack_evidence *evidence = graph_evidence(graph, class);
        struct call *call = array_keyed(&calls, &index, evidence->call_key);
        *call = (struct call){evidence, .least = UINT64_MAX};
        call_by_class[class - graph->classes.items] = call - calls.items;
    }
    for (uint32_t block = 0; block < graph->block_count; block++)
        count_block(graph, &calls.items[call_by_class[graph->class_of[block]]], block);

    ARRAY_EACH (call, &calls)
        find_headers(typing, call);
    ARRAY_EACH (call, &calls) {
        if (call->evidence->count && call->evidence->flags & CALL_CERTAIN)
            take_certain_type(call);
        else
            choose_among_results(typing, call);
        call->number = typing_number_of(typing, call->shaped);
    }

    ARRAY(uint32_t) undecided = {0};
    for (uint32_t block = 0; block < graph->block_count; block++) {
        const struct call *call = &calls.items[call_by_class[graph->class_of[block]]];
        typing_set(graph, block, call->number, call->number ? call->certainty : UNTYPED,
                   source_of_call(call->evidence));
        if (call->may_be_array)
            array_push(&undecided, block);
    }
    ARRAY_EACH (block, &undecided) {
        struct call *call = &calls.items[call_by_class[graph->class_of[*block]]];
        call->array_signs |= typing_array_signs(graph, *block, call->shaped.type);
    }
    ARRAY_EACH (block, &undecided) {
        const struct call *call = &calls.items[call_by_class[graph->class_of[*block]]];
        struct shaped_type array = {call->shaped.type, FORM_ARRAY};
        if (call->array_signs == SIGN_FOR)
            typing_set(graph, *block, typing_number_of(typing, array), SETTLED, SOURCE_RESULT);
    }
    array_free(&undecided);
    array_free(&calls);
    map_free(&index);
}

/* Whether a vtable adds nothing to what the block's call said. It may be that of the first member
 * or element, or of a base class while a constructor runs. */
static bool call_knows_better(const struct graph *graph, uint32_t block, const struct type *dynamic)
{
    struct shaped_type known = typing_of_node(graph, block);
    if (graph->typing->certainties[block] < SETTLED)
        return false;
    return graph_evidence(graph, graph_class(graph, block))->flags & CALL_CERTAIN ||
           !(known.type->flags & TYPE_POLYMORPHIC) || known.type->name == dynamic->name ||
           known.form == FORM_ARRAY || type_starts_with(known.type, dynamic);
}

void typing_by_vtables(const struct graph *graph)
{
    struct typing *typing = graph->typing;
    ARRAY_EACH (use, &typing->vtables) {
        const struct type *type = use->type;
        uint64_t size = block_extent(&graph->blocks[use->block]);
        if (type->size > size || call_knows_better(graph, use->block, type))
            continue;
        /* A library's part is always a whole block. */
        bool whole = size_fits(type, size) || (!type->size && type->flags & TYPE_PART);
        struct shaped_type shaped = {type, whole ? FORM_WHOLE : FORM_START};
        typing_set(graph, use->block, typing_number_of(typing, shaped),
                   whole || !type->size ? SETTLED : PARTIAL, SOURCE_VTABLE);
    }
}

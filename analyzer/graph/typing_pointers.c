/* Types the blocks that their calls left open: by the typed pointers to them, and then by the other
 * blocks of their site and size. A block that gets a type passes types on in its turn. */
#include "format/hash.h"
#include "graph/typing_state.h"

enum {
    /* Each round of sharing can only reach further lost structures, so a few are enough. */
    ROUNDS_MAX = 4
};

struct offer {
    uint32_t block;
    struct shaped_type shaped;
    enum certainty certainty;
};

struct spread {
    const struct graph *graph;
    struct typing *typing;
    ARRAY(uint32_t) waiting;     /* nodes whose pointers have not been followed with their type */
    ARRAY(struct offer) guesses; /* they wait until there is no better evidence to follow */
};

/* What a pointer to `target` says of a block. Its certainty is UNTYPED if that is nothing. */
static struct offer offer_of(const struct graph *graph, uint32_t block, const struct type *target)
{
    struct offer offer = {block, shaped_from(target), UNTYPED};
    const struct type *type = offer.shaped.type;
    uint64_t size = block_extent(&graph->blocks[block]);
    if (!type || map_get(&graph->typing->headers, type->key))
        return offer;
    bool divides = type->size && size % type->size == 0;
    bool is_buffer = offer.shaped.form == FORM_ARRAY && !target->size;
    if (is_buffer) {
        offer.certainty = divides || !type->size ? POINTED : UNTYPED;
    } else if (is_plain(type)) {
        offer.shaped.form = size == type->size && size > 1 ? FORM_WHOLE : FORM_ARRAY;
        bool possible = divides && (type->kind == TYPE_POINTER || !holds_pointers(graph, block));
        offer.certainty = possible ? GUESSED : UNTYPED;
    } else if (size_fits(target, size) || (!type->size && type->flags & TYPE_PART)) {
        offer.certainty = POINTED;
    } else if (divides && size && typing_array_signs(graph, block, type) == SIGN_FOR) {
        offer = (struct offer){block, {type, FORM_ARRAY}, POINTED};
    } else if (type->size < size) {
        offer = (struct offer){block, {type, FORM_START}, PARTIAL};
    }
    return offer;
}

static void accept(struct spread *spread, struct offer offer, enum type_source source)
{
    uint32_t number = typing_number_of(spread->typing, offer.shaped);
    typing_set(spread->graph, offer.block, number, number ? offer.certainty : UNTYPED, source);
    if (holds_pointers(spread->graph, offer.block))
        array_push(&spread->waiting, offer.block);
}

/* A block's certainty only rises, or its type grows, so this ends. */
static void weigh(struct spread *spread, struct offer offer)
{
    struct shaped_type known = typing_of_node(spread->graph, offer.block);
    const struct type *type = offer.shaped.type;
    enum certainty certainty = spread->typing->certainties[offer.block];
    if (certainty == UNTYPED) {
        accept(spread, offer, SOURCE_POINTER);
    } else if (certainty < SETTLED && known.type) {
        bool is_within = type_starts_with(known.type, type);
        bool is_around = type_starts_with(type, known.type);
        if (offer.certainty > certainty
                ? is_around || certainty == GUESSED || type->size > known.type->size
                : offer.certainty == certainty && is_around && !is_within)
            accept(spread, offer, SOURCE_POINTER);
        else if (offer.certainty >= certainty && !is_within && !is_around)
            typing_set(spread->graph, offer.block, 0, DISPUTED, SOURCE_POINTER);
    }
}

static bool may_be_stale(enum staleness staleness, const struct field *field)
{
    return staleness == STALE_ALL || (staleness == STALE_PLAIN_POINTERS && !field->container);
}

static void follow_pointers(struct spread *spread, uint32_t source)
{
    const struct graph *graph = spread->graph;
    enum staleness staleness =
        source < graph->block_count ? STALE_NONE : graph_holder_at(graph, source)->staleness;
    EDGES_EACH (edge, graph, source) {
        if (edge->target >= graph->block_count ||
            spread->typing->certainties[edge->target] >= SETTLED)
            continue;
        struct offsets offsets = graph_offsets(graph, edge);
        struct field field = typing_field(graph, source, offsets.offset);
        const struct type *pointer = may_be_stale(staleness, &field) ? NULL : field.pointer;
        if (!pointer || !pointer->target || (offsets.interior && !(pointer->flags & TYPE_INTERIOR)))
            continue;
        struct offer offer = offer_of(graph, edge->target, pointer->target);
        if (offer.certainty > GUESSED)
            weigh(spread, offer);
        else if (offer.certainty == GUESSED && spread->typing->certainties[edge->target] <= GUESSED)
            array_push(&spread->guesses, offer);
    }
}

static void follow_all(struct spread *spread)
{
    while (spread->waiting.count || spread->guesses.count) {
        while (spread->waiting.count)
            follow_pointers(spread, spread->waiting.items[--spread->waiting.count]);
        ARRAY_EACH (guess, &spread->guesses) {
            /* Any type may be read as bytes, so they contradict no other. */
            if (guess->shaped.type->size > 1 || !spread->typing->certainties[guess->block])
                weigh(spread, *guess);
        }
        spread->guesses.count = 0;
    }
}

/* What the typed blocks of one site and size have in common. */
struct peers {
    uint32_t number;
    enum certainty certainty;
    uint32_t typed, untyped; /* blocks */
};

static uint64_t peers_key(const struct graph *graph, uint32_t block)
{
    const struct stack_evidence *evidence = graph_evidence(graph, graph_class(graph, block));
    uint64_t site = evidence->is_mixed ? 0 : evidence->site_key;
    return site ? hash_number(site) + graph->blocks[block].size : 0;
}

static void add_peer(struct peers *peers, uint32_t number, enum certainty certainty)
{
    if (certainty == UNTYPED) {
        peers->untyped++;
    } else if (!peers->typed++ && certainty != DISPUTED) {
        peers->number = number;
        peers->certainty = MIN(certainty, POINTED);
    } else if (peers->number != number || certainty == DISPUTED) {
        peers->number = 0;
    }
}

/* A type that only begins a block fits any block that a dangling pointer leads to. */
static bool is_convincing(struct peers peers)
{
    return peers.certainty == POINTED || peers.typed >= peers.untyped;
}

static void share_among_peers(struct spread *spread)
{
    const struct graph *graph = spread->graph;
    const struct typing *typing = spread->typing;
    ARRAY(struct peers) groups = {0};
    ARRAY(uint32_t) untyped = {0};
    struct map index = {0};
    AUTO_FREE bool *is_wanted = allocate(graph->evidence.count + 1, sizeof *is_wanted);
    for (uint32_t block = 0; block < graph->block_count; block++) {
        if (typing->certainties[block] == UNTYPED && peers_key(graph, block)) {
            is_wanted[graph_class(graph, block)->evidence] = true;
            array_push(&untyped, block);
        }
    }
    for (uint32_t block = 0; block < graph->block_count && untyped.count; block++)
        if (is_wanted[graph_class(graph, block)->evidence])
            add_peer(array_keyed(&groups, &index, peers_key(graph, block)), graph->type_of[block],
                     typing->certainties[block]);

    for (size_t i = 0; i < untyped.count && groups.count; i++) {
        uint32_t block = untyped.items[i], found = map_get(&index, peers_key(graph, block));
        struct peers peers = found ? groups.items[found - 1] : (struct peers){0};
        struct shaped_type shaped = typing->shaped.items[peers.number];
        if (shaped.type && is_convincing(peers) &&
            !(shaped.type->kind == TYPE_SCALAR && holds_pointers(graph, block)))
            accept(spread, (struct offer){block, shaped, peers.certainty}, SOURCE_PEERS);
    }
    array_free(&groups);
    array_free(&untyped);
    map_free(&index);
}

static bool is_all_settled(const struct graph *graph)
{
    for (uint32_t block = 0; block < graph->block_count; block++)
        if (graph->typing->certainties[block] < SETTLED)
            return false;
    return true;
}

void typing_by_pointers(const struct graph *graph)
{
    struct spread spread = {graph, .typing = graph->typing};
    if (is_all_settled(graph))
        return;
    for (uint32_t node = 0; node < graph_apex(graph); node++)
        if (typing_of_node(graph, node).type)
            follow_pointers(&spread, node);
    for (int round = 0; round < ROUNDS_MAX && (!round || spread.waiting.count); round++) {
        follow_all(&spread);
        share_among_peers(&spread);
    }
    array_free(&spread.waiting);
    array_free(&spread.guesses);
}

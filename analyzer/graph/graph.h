/* The heap at a checkpoint, as a graph. Its nodes are the blocks in order of address, then the
 * holders, then the apex: one node that points at every holder. Nothing that walks it recurses.
 *
 * Once graph_start has returned, a graph reads nothing but its own input. It knows no replay. */
#pragma once

#include "base/map.h"
#include "heap/block_index.h"
#include "model/checkpoint.h"
#include "model/stacks.h"
#include "model/type_evidence.h"

/* Where a pointer is in its holder or its block, and how far into its target it points. */
struct offsets {
    uint64_t offset, interior;
};

#define EDGE_FAR UINT32_MAX

/* Offsets that do not fit are in the graph's `far`: then `offset` is EDGE_FAR. */
struct edge {
    uint32_t target, offset, interior;
};

struct late_edge {
    uint32_t source;
    struct edge edge;
};

/* What is the same for many blocks. */
struct block_class {
    struct origin origin;
    /* With the frames that --hide takes out. Whatever decides a fact must go by this one. */
    uint32_t whole_stack;
    uint32_t kind_stack; /* whose innermost frames tell their kind; see kinds.h */
    bool is_new;       /* they were allocated after the checkpoint that this one is compared with */
    bool is_asked;     /* a command wants the chains to them */
    uint32_t evidence; /* of their type: its index plus one, or 0 if the trace has none */

    /* The graph sets these. The hashes are of the user's frame, and of the innermost frames. */
    bool made_by_loader, made_by_python, made_by_import;
    uint64_t user_hash, inner_hash;
};

typedef ARRAY(struct block_class) block_classes;
typedef ARRAY(struct stack_evidence) evidence_list;

struct graph_input {
    const struct block *blocks; /* in order of address; they must outlast the graph */
    uint32_t block_count;
    uint32_t *class_of; /* by block; the graph takes over this and the next */
    block_classes classes;
    size_t top;             /* where the lists of findings are cut; 0 is nowhere */
    evidence_list evidence; /* the graph takes it over */
};

struct graph {
    const struct block *blocks;
    uint32_t block_count, kind_count;
    uint32_t *class_of;
    block_classes classes;
    size_t top;
    uint32_t first_piece; /* the pieces of pools come after the other blocks */
    struct block_index index;
    ARRAY(struct holder) holders;
    ARRAY(uint32_t) first_edge; /* by node, and one more */
    ARRAY(struct edge) edges;
    ARRAY(struct offsets) far;
    bool overflowed; /* it has more edges than can be numbered */
    /* Pointers in a row to different places in one block are each an edge, as Python's must be. */
    bool keeps_interiors;
    evidence_list evidence;
    struct typing *typing; /* see typing.h */
    uint32_t *type_of;     /* by block: its type's number; null if the trace has no types */

    /* graph_classify sets these. */
    uint32_t *kind_of; /* by block */
    uint8_t *flaws;    /* by edge; see ownership.h */
    bool *is_part;     /* by type's number: a node or a table of a container of many elements */
    bool *owned;       /* by block: a container or a smart pointer has it */

    struct map holder_index;
    ARRAY(struct late_edge) late_edges; /* from pieces and holders, until it is finished */
    uint64_t twins; /* how many of the last pointers were to the same start as the one before */
};

void graph_start(struct graph *graph, struct graph_input input, const struct stacks *stacks);
void graph_free(struct graph *graph);

/* The holder's node, which is made if it is new. */
uint32_t graph_holder(struct graph *graph, struct holder holder);

/* Edges from blocks are added in order of source; those from pieces and holders, at any time. */
void graph_add_edge(struct graph *graph, uint32_t source, uint32_t target, struct offsets offsets);
void graph_finish(struct graph *graph);

/* Finds the blocks' kinds, and which pointers are their owners'. Call it after typing_find. */
void graph_classify(struct graph *graph);

/* The block whose usable bytes hold an address, or NO_NODE. With PIECE_TAG, the piece. */
uint32_t graph_block_at(const struct graph *graph, uint64_t address);

static inline struct offsets graph_offsets(const struct graph *graph, const struct edge *edge)
{
    return edge->offset == EDGE_FAR ? graph->far.items[edge->interior]
                                    : (struct offsets){edge->offset, edge->interior};
}

static inline const struct block_class *graph_class(const struct graph *graph, uint32_t block)
{
    assert(block < graph->block_count);
    return &graph->classes.items[graph->class_of[block]];
}

static inline const struct stack_evidence *graph_evidence(const struct graph *graph,
                                                          const struct block_class *class)
{
    static const struct stack_evidence none;
    return class->evidence ? &graph->evidence.items[class->evidence - 1] : &none;
}

static inline struct origin graph_origin(const struct graph *graph, uint32_t block)
{
    return graph_class(graph, block)->origin;
}

/* How many of a list's entries are wanted. */
static inline size_t graph_top(const struct graph *graph, size_t count)
{
    return shown_of(count, graph->top);
}

static inline uint32_t graph_apex(const struct graph *graph)
{
    return graph->block_count + graph->holders.count;
}

static inline const struct holder *graph_holder_at(const struct graph *graph, uint32_t node)
{
    assert(node >= graph->block_count && node < graph_apex(graph));
    return &graph->holders.items[node - graph->block_count];
}

/* The first holder is HOLDER_NOTHING. It has no edges. */
static inline uint32_t graph_nothing(const struct graph *graph)
{
    return graph->block_count;
}

static inline struct amount graph_amount(const struct graph *graph, uint32_t node)
{
    return node < graph->block_count ? (struct amount){1, graph->blocks[node].size}
                                     : (struct amount){0};
}

/* A number that is the same for nodes that a report need not tell apart; see kinds.h. */
static inline uint32_t graph_kind(const struct graph *graph, uint32_t node)
{
    return node < graph->block_count ? graph->kind_of[node]
                                     : graph->kind_count + node - graph->block_count;
}

#define EDGES_EACH(item, graph, node) \
    for (const struct edge * \
             item = /* NOLINT: a declaration */ \
         (graph)->edges.items + (graph)->first_edge.items[node], \
            *item##_end = (graph)->edges.items + (graph)->first_edge.items[(node) + 1]; \
         (item) < item##_end; (item)++)

/* Sorts one of a checkpoint's lists, and cuts it to what the question wants. */
#define graph_rank(graph, list, compare) \
    ({ \
        array_sort(list, compare); \
        array_trim(list, graph_top(graph, (list)->count)); \
    })

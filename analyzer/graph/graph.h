/* The heap at a checkpoint, as a graph. Its nodes are the blocks in order of address, then the
 * holders, then one node above all the holders. Nothing that walks it recurses. */
#pragma once

#include "base/map.h"
#include "heap/block_index.h"
#include "model/checkpoint.h"

struct image;

/* Where a pointer is in its holder or its block, and how far into its target it points. */
struct offsets {
    uint64_t offset, interior;
};

/* Offsets that do not fit are in the graph's `far`. */
struct edge {
    uint32_t target, offset, interior;
};

struct late_edge {
    uint32_t source;
    struct edge edge;
};

struct graph {
    const struct image *image;
    struct block *blocks;
    uint32_t block_count;
    uint32_t first_piece; /* the pieces of pools come after the other blocks */
    struct block_index index;
    ARRAY(struct holder) holders;
    ARRAY(uint32_t) first_edge; /* by node, and one more */
    ARRAY(struct edge) edges;
    ARRAY(struct offsets) far;
    bool overflowed; /* it has more edges than can be numbered */

    /* Blocks of one kind have the same owner, the same phase and the same innermost frames. */
    uint32_t *kinds;
    ARRAY(struct origin) kind_origins; /* of the first block of each */

    struct map holder_index;
    ARRAY(struct late_edge) late_edges; /* from pieces and holders, until it is finished */
};

/* Takes over the blocks, which are in order of address. */
void graph_start(struct graph *graph, const struct image *image, struct block *blocks,
                 size_t count);
void graph_free(struct graph *graph);

/* The holder's node, which is made if it is new. */
uint32_t graph_holder(struct graph *graph, struct holder holder);

/* Edges from blocks are added in order of source; those from pieces and holders, at any time. */
void graph_add_edge(struct graph *graph, uint32_t source, uint32_t target, struct offsets offsets);
void graph_finish(struct graph *graph);

/* The block whose usable bytes hold an address, or NO_NODE. With PIECE_TAG, the piece. */
uint32_t graph_block_at(const struct graph *graph, uint64_t address);

struct offsets graph_offsets(const struct graph *graph, const struct edge *edge);
struct origin graph_origin(const struct graph *graph, uint32_t block);

/* How many of a list's entries the question wants. */
size_t graph_top(const struct graph *graph, size_t count);

static inline uint32_t graph_apex(const struct graph *graph)
{
    return graph->block_count + graph->holders.count;
}

static inline const struct holder *graph_holder_at(const struct graph *graph, uint32_t node)
{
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

/* A number that is the same for nodes that a report need not tell apart. */
static inline uint32_t graph_kind(const struct graph *graph, uint32_t node)
{
    return node < graph->block_count ? graph->kinds[node]
                                     : graph->kind_origins.count + node - graph->block_count;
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

#include "graph/typing.h"

void typing_find(struct graph *graph)
{
    (void)graph;
}

uint32_t typing_number(const struct graph *graph, uint32_t block)
{
    (void)graph, (void)block;
    return 0;
}

uint32_t typing_count(const struct graph *graph)
{
    (void)graph;
    return 1;
}

struct block_type typing_describe(const struct graph *graph, uint32_t number)
{
    (void)graph, (void)number;
    return (struct block_type){0};
}

struct edge_place typing_place(const struct graph *graph, uint32_t source, const struct edge *edge)
{
    (void)graph, (void)source, (void)edge;
    return (struct edge_place){0};
}

const char *typing_member(const struct graph *graph, uint32_t source, const struct edge *edge)
{
    (void)graph, (void)source, (void)edge;
    return NULL;
}

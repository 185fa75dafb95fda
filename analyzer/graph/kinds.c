#include "graph/kinds.h"

#include "graph/typing.h"
#include "model/user_frame.h"

/* Enough to see past a wrapper of malloc that has no name, yet few enough that recursion does not
 * split one structure into many kinds. */
enum {
    INNER_FRAMES = 4
};

void kinds_hash_frames(struct block_class *class, const struct stacks *stacks)
{
    uint32_t stack = class->kind_stack;
    for (int i = 0; i < INNER_FRAMES && stack >= STACK_FIRST; i++) {
        class->inner_hash = hash_number(class->inner_hash) + stacks->nodes.items[stack].frame;
        stack = stacks->nodes.items[stack].parent;
    }
    class->user_hash = user_frame_key(stacks, class->origin.stack);
    class->made_by_python = is_interpreters_call(stacks, class->origin.stack);
    class->made_by_import = user_frame_imports(stacks, class->origin.stack);
}

static uint64_t kind_key(const struct block_class *class, const char *type)
{
    uint64_t fields[] = {(uintptr_t) class->origin.owner, (uintptr_t) class->origin.phase,
                         class->user_hash, type ? (uintptr_t)type : class->inner_hash};
    return hash_bytes(0, fields, sizeof fields);
}

struct kind {
    uint32_t number; /* in order of address */
    uint32_t first_stack;
};

static int by_first_stack(const void *first, const void *second)
{
    const struct kind *a = first, *b = second;
    return COMPARE(a->first_stack, b->first_stack) ?: COMPARE(a->number, b->number);
}

/* The kind of the last block of a class. Most classes have only one. */
struct last_kind {
    uint32_t type, kind; /* the second is plus one */
};

void kinds_find(struct graph *graph)
{
    ARRAY(struct kind) kinds = {0};
    struct map index = {0};
    AUTO_FREE struct last_kind *lasts = allocate(graph->classes.count, sizeof *lasts);
    graph->kind_of = allocate(graph->block_count, sizeof *graph->kind_of);
    for (uint32_t block = 0; block < graph->block_count; block++) {
        struct last_kind *last = &lasts[graph->class_of[block]];
        uint32_t type = typing_number(graph, block);
        if (!last->kind || last->type != type) {
            const struct block_class *class = graph_class(graph, block);
            uint32_t *kind = map_slot(&index, kind_key(class, typing_describe(graph, type).name));
            if (!*kind) {
                array_push(&kinds, {kinds.count, class->origin.stack});
                *kind = kinds.count;
            }
            uint32_t *first_stack = &array_at(&kinds, *kind - 1)->first_stack;
            *first_stack = MIN(*first_stack, class->origin.stack);
            *last = (struct last_kind){type, *kind};
        }
        graph->kind_of[block] = last->kind - 1;
    }

    array_sort(&kinds, by_first_stack);
    AUTO_FREE uint32_t *places = allocate(kinds.count, sizeof *places);
    ARRAY_EACH (kind, &kinds)
        places[kind->number] = graph->kind_count++;
    for (uint32_t block = 0; block < graph->block_count; block++)
        graph->kind_of[block] = places[graph->kind_of[block]];
    array_free(&kinds);
    map_free(&index);
}

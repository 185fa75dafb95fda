/* Divides a process's own blocks among the containers that hold them, and says of each which sites
 * fill it. */
#include "graph/findings.h"
#include "model/code_role.h"

enum {
    CONTAINERS_MAX = 64
};

/* The blocks of one container that have one class, one type and one nearest member. */
struct lot {
    uint32_t container, class;
    uint32_t block; /* the first on the paths, and so the nearest to a root */
    struct amount amount;
};

/* The lots of one container that have one line and one type. */
struct alike {
    uint64_t bytes, largest_bytes;
    uint32_t block; /* of the largest */
};

struct container {
    struct container_share share;
    uint32_t block;       /* that its chain leads to */
    uint64_t block_bytes; /* of the blocks with that one's line and type */
};

struct sorting {
    const struct findings *findings;
    const uint32_t *credited; /* or null */
    ARRAY(struct container) containers;
    ARRAY(struct lot) lots;
    struct map container_index, lot_index;
};

/* A local of the standard library's, such as that for a vector's new buffer, names nothing. Nor
 * does a native local that has a Python object in hand, or a cache of the interpreter's that
 * happens to lead to what Python has imported. */
static struct member_name member_of(const struct sorting *sorting, uint32_t block)
{
    const struct findings *findings = sorting->findings;
    struct member_name root = {
        .holder = *graph_holder_at(findings->graph, findings->paths.visits[block].root)};
    if (!sorting->credited || paths_lost(&findings->paths, block))
        return root;
    struct member_name member = findings->members.names.items[sorting->credited[block]];
    const struct block_class *class = graph_class(findings->graph, block);
    if (!member.is_python &&
        (class->made_by_import || (class->made_by_python && holder_is_local(&member.holder))))
        return root;
    const char *function = member.owner ? NULL : member.holder.function;
    return function && is_runtime_function(function) ? root : member;
}

/* A variable may be on the stack at one checkpoint and in a register at the next. */
static uint64_t key_of(const struct member_name *member, const struct block_class *class)
{
    const struct holder *root = &member->holder;
    if (root->kind == HOLDER_NOTHING)
        return 0;
    if (!member_is_known(member))
        return class->user_hash | 1;
    const char *names[] = {member->owner,
                           member->is_python && !member->owner ? NULL : member->path,
                           holder_is_local(root) ? NULL : root->name,
                           holder_is_local(root) ? NULL : root->module,
                           root->function,
                           root->variable};
    return hash_bytes(member->offset, names, sizeof names) | 1;
}

static void add_block(struct sorting *sorting, uint32_t block)
{
    const struct graph *graph = sorting->findings->graph;
    const struct paths *paths = &sorting->findings->paths;
    uint32_t place = sorting->credited && !paths_lost(paths, block)
                         ? graph_apex(graph) + sorting->credited[block]
                         : paths->visits[block].root;
    uint32_t nearest = sorting->credited ? sorting->findings->members.held[block].member : 0;
    struct lot *lot = array_keyed(&sorting->lots, &sorting->lot_index,
                                  hash_number(map_pair(place, graph->class_of[block])) +
                                      map_pair(nearest, typing_number(graph, block)));
    if (!lot->amount.blocks) {
        struct member_name member = member_of(sorting, block);
        uint64_t key = key_of(&member, graph_class(graph, block));
        struct container *container =
            array_keyed(&sorting->containers, &sorting->container_index, key);
        container->share = (struct container_share){key, .member = member};
        *lot = (struct lot){container - sorting->containers.items, graph->class_of[block],
                            .block = block};
    }
    amount_add(&lot->amount, graph_amount(graph, block));
}

static void add_lots(struct sorting *sorting)
{
    const struct graph *graph = sorting->findings->graph;
    ARRAY(struct alike) alike = {0};
    struct map site_index = {0}, alike_index = {0};
    ARRAY_EACH (lot, &sorting->lots) {
        struct container *container = &sorting->containers.items[lot->container];
        const struct block_class *class = &graph->classes.items[lot->class];
        struct site_share *site = array_keyed(&container->share.sites, &site_index,
                                              map_pair(lot->container, class->origin.stack));
        site->stack = class->origin.stack;
        amount_add(&site->amount, lot->amount);
        amount_add(&container->share.amount, lot->amount);

        struct alike *sum =
            array_keyed(&alike, &alike_index,
                        class->user_hash + hash_number(map_pair(lot->container,
                                                                typing_number(graph, lot->block))));
        if (lot->amount.bytes >= sum->largest_bytes)
            *sum = (struct alike){sum->bytes, lot->amount.bytes, lot->block};
        sum->bytes += lot->amount.bytes;
        if (sum->bytes >= container->block_bytes) {
            container->block = sum->block;
            container->block_bytes = sum->bytes;
        }
    }
    array_free(&alike);
    map_free(&site_index);
    map_free(&alike_index);
}

static int by_bytes(const void *first, const void *second)
{
    const struct container *a = first, *b = second;
    return COMPARE(b->share.amount.bytes, a->share.amount.bytes) ?: COMPARE(a->block, b->block);
}

void containers_find(struct findings *findings)
{
    const struct graph *graph = findings->graph;
    const struct paths *paths = &findings->paths;
    AUTO_FREE uint32_t *credited =
        findings->members.held ? members_credit(&findings->members, paths, false) : NULL;
    struct sorting sorting = {findings, .credited = credited};
    for (size_t i = 0; i < paths->count; i++)
        if (paths->order[i] < graph->block_count && !graph->blocks[paths->order[i]].inherited)
            add_block(&sorting, paths->order[i]);
    add_lots(&sorting);

    array_sort(&sorting.containers, by_bytes);
    ARRAY_EACH (container, &sorting.containers) {
        if (container - sorting.containers.items >= CONTAINERS_MAX && container->share.key) {
            array_free(&container->share.sites);
            continue;
        }
        if (container->share.key)
            container->share.chain = chain_to(paths, container->block);
        array_push(&findings->checkpoint->containers, container->share);
    }
    array_free(&sorting.containers);
    array_free(&sorting.lots);
    map_free(&sorting.container_index);
    map_free(&sorting.lot_index);
}

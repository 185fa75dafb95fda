/* Makes the tree that the listed chains form together, from their shapes. */
#include "graph/shapes.h"
#include "graph/typing.h"

/* What is known of a shape while the tree is made. */
struct twig {
    uint32_t level;                     /* in the tree of all shapes */
    uint32_t chain;                     /* the first that shows it, plus one; 0 if none does */
    uint32_t above;                     /* the nearest shape above that is shown */
    uint32_t first_child, next_sibling; /* among those that are shown, the largest first */
    uint32_t closes;                    /* the first chain whose cycle closes here, plus one */
    uint32_t main_part;                 /* of a container: the shape with most of its blocks */
};

struct builder {
    struct chains *chains;
    const struct shapes *shapes;
    const struct chain_tip *tips;
    struct twig *twigs; /* by shape */
};

static void add_part(struct builder *builder, uint32_t number)
{
    const struct graph *graph = builder->shapes->paths->graph;
    struct shape *all = builder->shapes->list.items, *part = &all[number];
    struct branch *container = &all[part->key.parent].branch;
    uint64_t count = part->branch.blocks.blocks;
    amount_add(&container->blocks, part->branch.blocks);
    if (typing_describe(graph, typing_number(graph, part->first)).element)
        container->entries += count;

    /* Where some parts were asked for, the container goes by the site of those. */
    uint32_t *main_part = &builder->twigs[part->key.parent].main_part;
    const struct shape *other = &all[*main_part];
    if ((COMPARE(part->chain.amount.bytes, other->chain.amount.bytes)
             ?: COMPARE(count, other->branch.blocks.blocks)) > 0)
        *main_part = number;
}

static void add_up(struct builder *builder)
{
    struct shape *all = builder->shapes->list.items;
    size_t count = builder->shapes->list.count;
    for (size_t i = 1; i < count; i++) {
        builder->twigs[i].level = builder->twigs[all[i].key.parent].level + 1;
        if (all[i].key.is_part)
            add_part(builder, i);
    }
    for (size_t i = count; --i;)
        amount_add(&all[all[i].key.parent].branch.held, all[i].branch.held);
}

/* Shows a block's shape and those above it, but of very many only those at either end. */
static void show_path(struct builder *builder, uint32_t block, uint32_t chain)
{
    uint32_t number = shapes_shown_for(builder->shapes, block);
    for (size_t steps = 0; number; steps++) {
        struct twig *twig = &builder->twigs[number];
        if (!twig->chain && (steps < END_STEPS || twig->level <= END_STEPS + 1))
            twig->chain = chain + 1;
        number = builder->shapes->list.items[number].key.parent;
    }
}

static int by_held(const void *first, const void *second)
{
    const struct shape *a = *(struct shape *const *)first, *b = *(struct shape *const *)second;
    return COMPARE(a->branch.held.bytes, b->branch.held.bytes) ?: COMPARE(b, a);
}

static void link_twigs(struct builder *builder)
{
    const struct shape *all = builder->shapes->list.items;
    struct twig *twigs = builder->twigs;
    ARRAY(const struct shape *) shown = {0};
    for (size_t i = 1; i < builder->shapes->list.count; i++) {
        uint32_t parent = all[i].key.parent;
        twigs[i].above = twigs[parent].chain ? parent : twigs[parent].above;
        if (twigs[i].chain)
            array_push(&shown, &all[i]);
    }
    array_sort(&shown, by_held);
    ARRAY_EACH (shape, &shown) {
        struct twig *twig = &twigs[*shape - all];
        twig->next_sibling = twigs[twig->above].first_child;
        twigs[twig->above].first_child = *shape - all;
    }
    array_free(&shown);
}

static struct branch branch_of(const struct builder *builder, uint32_t number)
{
    const struct paths *paths = builder->shapes->paths;
    const struct shape *shape = &builder->shapes->list.items[number];
    const struct twig *twig = &builder->twigs[number];
    struct branch branch = shape->branch;
    branch.chain = twig->chain - 1;
    branch.skipped = twig->level - builder->twigs[twig->above].level - 1;
    if (!shape->key.parent)
        return branch;

    branch.kind = twig->main_part ? BRANCH_CONTAINER : BRANCH_BLOCKS;
    branch.step = step_of(paths->graph, hop_to(paths, shape->first));
    if (branch.step.pointer.pattern != shape->key.member)
        branch.step.pointer.member = branch.step.pointer.pattern = shape->key.member;
    branch.step.pointer.container = shape->key.container;
    if (twig->main_part)
        branch.step.origin =
            graph_origin(paths->graph, builder->shapes->list.items[twig->main_part].first);
    return branch;
}

static void add_branch(struct builder *builder, uint32_t number, uint32_t depth)
{
    struct branch branch = branch_of(builder, number);
    branch.depth = depth;
    array_push(&builder->chains->tree, branch);
    if (!builder->twigs[number].closes)
        return;

    size_t chain = builder->twigs[number].closes - 1;
    const struct paths *paths = builder->shapes->paths;
    struct step step = step_of(paths->graph, hop_to(paths, builder->tips[chain].entry));
    step.pointer = builder->chains->list.items[chain].closing.pointer;
    array_push(&builder->chains->tree, {BRANCH_CLOSING, depth + 1, chain, .step = step});
}

static void list_in_preorder(struct builder *builder)
{
    const struct twig *twigs = builder->twigs;
    uint32_t depth = 0;
    for (uint32_t at = twigs[0].first_child; at;) {
        add_branch(builder, at, depth);
        if (twigs[at].first_child) {
            at = twigs[at].first_child;
            depth++;
            continue;
        }
        for (; at && !twigs[at].next_sibling; depth--)
            at = twigs[at].above;
        at = twigs[at].next_sibling;
    }
}

void branches_make(struct chains *chains, struct shapes *shapes, const struct chain_tip *tips)
{
    shapes_complete_containers(shapes);
    AUTO_FREE struct twig *twigs = allocate(shapes->list.count, sizeof *twigs);
    struct builder builder = {chains, shapes, tips, twigs};
    add_up(&builder);
    for (size_t i = 0; i < chains->list.count; i++) {
        show_path(&builder, tips[i].last, i);
        if (chains->list.items[i].closing.length) {
            uint32_t *closes = &twigs[shapes_shown_for(shapes, tips[i].last)].closes;
            *closes = *closes ?: i + 1;
            show_path(&builder, tips[i].entry, i);
        }
    }
    link_twigs(&builder);
    list_in_preorder(&builder);
    array_trim(&chains->tree, chains->tree.count);
}

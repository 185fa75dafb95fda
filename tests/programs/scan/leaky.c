/* Ordinary mistakes, and their absence, for comparing with another leak checker. */
#include <search.h>

#include "cases.h"

struct node {
    struct node *next, *other;
    char *name;
};

static struct node *volatile registry;

/* Keeps an optimiser from removing a block that is never used. */
static void *used(void *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

static struct node *new_node(struct node *next, struct node *other)
{
    struct node *node = malloc(sizeof *node);
    *node = (struct node){next, other, strdup("the name of a node")};
    return used(node);
}

static struct node *new_list(int length)
{
    struct node *list = NULL;
    while (length--)
        list = new_node(list, NULL);
    return list;
}

static struct node *new_tree(int depth) /* NOLINT(misc-no-recursion): it is shallow */
{
    return depth ? new_node(new_tree(depth - 1), new_tree(depth - 1)) : NULL;
}

static void all_freed(void)
{
    for (struct node *node = new_list(50), *next; node; node = next) {
        next = node->next;
        free(node->name);
        free(node);
    }
}

static void kept_in_a_global(void)
{
    registry = new_tree(5);
    puts(registry->name);
}

static void kept_by_interior_pointer(void)
{
    registry = (struct node *)&new_list(3)->name;
}

static void kept_by_caller_of_exit(void)
{
    struct node *volatile list = new_list(4);
    exit(!list);
}

static void lost_strings(void)
{
    for (int i = 0; i < 100; i++) {
        char *text;
        REQUIRE(asprintf(&text, "line %d", i * i) > 0);
    }
}

static void lost_list_and_tree(void)
{
    new_list(30);
    new_tree(6);
}

static void lost_rings(void)
{
    for (int length = 1; length <= 4; length++) {
        struct node *first = new_list(length), *last = first;
        while (last->next)
            last = last->next;
        last->next = first;
        used(first);
    }
}

static void lost_shared_part(void)
{
    struct node *shared = new_list(5);
    registry = new_list(2);
    new_node(shared, registry);
    new_node(shared, NULL);
}

static void freed_only_the_head(void)
{
    free(new_tree(4));
}

static void overwritten_global(void)
{
    for (int i = 1; i <= 3; i++)
        registry = new_list(i);
}

static void shrunk_table(void)
{
    void **table = calloc(64, sizeof *table);
    for (int i = 32; i < 64; i++)
        table[i] = new_list(1);
    registry = realloc(used(table), 8 * sizeof *table);
}

static void lost_large_blocks(void)
{
    void **table = calloc(1, 3 << 20);
    table[100000] = aligned_alloc(4096, 1 << 20);
    used(table);
}

static int by_address(const void *a, const void *b)
{
    return (a > b) - (a < b);
}

static void lost_search_tree(void)
{
    void *tree = NULL;
    for (int i = 0; i < 20; i++)
        tsearch(malloc(10 + i), &tree, by_address);
}

static void *lose_a_list(void *unused)
{
    new_list(3);
    return unused;
}

static void lost_in_threads(void)
{
    for (int i = 0; i < 3; i++)
        pthread_join(start_thread(lose_a_list, NULL), NULL);
}

MAIN(CASE(all_freed), CASE(kept_in_a_global), CASE(kept_by_interior_pointer),
     CASE(kept_by_caller_of_exit), CASE(lost_strings), CASE(lost_list_and_tree), CASE(lost_rings),
     CASE(lost_shared_part), CASE(freed_only_the_head), CASE(overwritten_global),
     CASE(shrunk_table), CASE(lost_large_blocks), CASE(lost_search_tree), CASE(lost_in_threads))

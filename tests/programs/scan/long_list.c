/* A list of a million nodes, which a global holds at the checkpoint "held" and nothing at exit. */
#include "cases.h"

struct node {
    struct node *next, *previous;
    char payload[MARKER_BYTES];
};

static struct node *volatile list;

/* The links back give the search for dominators its longest paths to compress. */
NOINLINE static void build(void)
{
    struct node *last = list = calloc(1, sizeof *last);
    for (int i = 1; i < 1000000; i++) {
        struct node *node = last->next = calloc(1, sizeof *node);
        node->previous = last;
        last = node;
    }
    put_marker(last->payload);
}

int main(void)
{
    watch_marker();
    build();
    heapsake_checkpoint("held");
    list = NULL;
    return 0;
}

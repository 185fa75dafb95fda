/* Stacks that try a flame graph: a deep recursion, and a callee that is a thousandth of the heap.
 * Then short-lived blocks, and a direct and an indirect leak. */
#include <stdlib.h>

static void *descend(int depth)
{
    return depth > 1 ? descend(depth - 1) : malloc(1000000);
}

static void *crumb(void)
{
    return malloc(1000);
}

static void loaf(void *blocks[2])
{
    blocks[0] = malloc(20000);
    blocks[1] = crumb();
}

static void scribble(void)
{
    for (int i = 0; i < 500; i++)
        free(malloc(32));
}

static void lose(void)
{
    void **head = calloc(1, 40);
    *head = calloc(1, 24);
}

/* No stale copy of a lost pointer may stay on the stack. */
static void wipe_stack(void)
{
    volatile char bytes[16384];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 0;
}

int main(void)
{
    void *blocks[3];
    lose();
    wipe_stack();
    scribble();
    loaf(blocks);
    blocks[2] = descend(300);
    for (int i = 0; i < 3; i++)
        free(blocks[i]);
    return 0;
}

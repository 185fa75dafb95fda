/* Recursion through two call sites in random order, with a block at each level. Usage: deep DEPTH
 */
#include <stdint.h>
#include <stdlib.h>

static uint64_t state = 1;
static void *volatile block;

static void descend(long depth)
{
    block = malloc(16);
    state = state * 6364136223846793005u + 1442695040888963407u;
    if (!depth)
        return;
    if (state >> 63) /* NOLINT(bugprone-branch-clone) */
        descend(depth - 1);
    else
        descend(depth - 1);
}

int main(int argc, char **argv)
{
    descend(argc == 2 ? atol(argv[1]) : 0);
    return 0;
}

/* usage: many_stacks COUNT
 *
 * Keeps a block from each of COUNT distinct stacks, up to a million. All have the same depth.
 * Compile it with -O0, so that each call keeps its frame. */
#include <stdlib.h>

enum {
    LEVELS = 20
};

static void *descend(size_t number, int levels);

static void *take_the_left_branch(size_t number, int levels)
{
    return descend(number, levels);
}

static void *take_the_right_branch(size_t number, int levels)
{
    return descend(number, levels);
}

static void *descend(size_t number, int levels)
{
    if (!levels--)
        return malloc(16);
    return (number >> levels & 1 ? take_the_right_branch : take_the_left_branch)(number, levels);
}

int main(int argc, char **argv)
{
    size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    for (size_t number = 0; number < count; number++)
        if (!descend(number, LEVELS))
            return 1;
    return 0;
}

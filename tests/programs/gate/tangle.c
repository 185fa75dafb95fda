/* Loses a graph of blocks, which it reads from stdin: a line with the number of blocks, and then
 * for each its site (0 to 3), its size, 1 if it is ignored, and the indexes of two blocks or -1. */
#include <heapsake.h>
#include <stdio.h>
#include <stdlib.h>

#define SITE(name) \
    static __attribute__((noinline)) void **name(size_t size) \
    { \
        return calloc(1, size); \
    }

SITE(site_0)
SITE(site_1)
SITE(site_2)
SITE(site_3)

enum {
    BLOCKS_MAX = 100
};

static void **volatile blocks[BLOCKS_MAX];

static long next_number(void)
{
    char word[32];
    return scanf("%31s", word) == 1 ? strtol(word, NULL, 10) : 0;
}

static __attribute__((noinline)) void build(void)
{
    static void **(*const sites[])(size_t) = {site_0, site_1, site_2, site_3};
    static long targets[BLOCKS_MAX][2];
    long count = next_number();
    for (long i = 0; i < count; i++) {
        long site = next_number();
        blocks[i] = sites[site](next_number());
        if (next_number())
            heapsake_ignore(blocks[i]);
        targets[i][0] = next_number();
        targets[i][1] = next_number();
    }
    for (long i = 0; i < count; i++)
        for (int slot = 0; slot < 2; slot++)
            blocks[i][slot] = targets[i][slot] < 0 ? NULL : blocks[targets[i][slot]];
    for (long i = 0; i < count; i++)
        blocks[i] = NULL;
}

int main(void)
{
    build();
}

/* Frees two long lists of blocks in turn, each in steps of its own, so that no block is near the
 * last or young. Neighbours differ in size, which tells if one is taken for another. */
#include <stdlib.h>

enum {
    COUNT = 40009, /* a prime */
    SIZES = 7
};

static void *first[COUNT], *second[COUNT];

int main(void)
{
    for (size_t i = 0; i < COUNT; i++)
        first[i] = malloc(1 + i % SIZES);
    for (size_t i = 0; i < COUNT; i++)
        second[i] = malloc(100 + i % SIZES);
    for (size_t i = 0; i < COUNT / 2; i++) {
        free(first[i * 17 % COUNT]);
        free(second[i * 1009 % COUNT]);
    }
    return 0;
}

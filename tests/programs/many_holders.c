/* More of everything than a checkpoint's lists have room for. The argument is how many checkpoints
 * to take after "before" and "after", at which it has:
 * - 33 globals, of which held_N has N KiB, in a type of its own;
 * - `cache`, whose member `large` grows from 100 to 300 KB, beside two members of a few bytes;
 * - a struct gone, and then none;
 * - 12 structs, each in the one before;
 * - for each N, a lost cycle of N bytes more than a pointer and an exempted block of N bytes. */
#include <heapsake.h>
#include <stdlib.h>

/* clang-format off */
#define EACH(X) \
    X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) \
    X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31) X(32) X(33)
#define NEST(X) \
    X(1, 2) X(2, 3) X(3, 4) X(4, 5) X(5, 6) X(6, 7) X(7, 8) X(8, 9) X(9, 10) X(10, 11) X(11, 12) \
    X(12, 13)

#define DEFINE(n) \
    struct slab_##n { char bytes[(n) * 1024]; } *held_##n; \
    struct __attribute__((packed)) ring_##n { struct ring_##n *next; char bytes[n]; }; \
    static void fill_##n(void) \
    { \
        held_##n = calloc(1, sizeof *held_##n); \
        struct ring_##n *ring = calloc(1, sizeof *ring); \
        ring->next = ring; \
        heapsake_ignore(calloc(1, n)); \
    }
#define FILL(n) fill_##n();

#define DEFINE_LEVEL(n, next) struct level_##n { struct level_##next *inner; char bytes[3992]; };
#define ADD_LEVEL(n, next) \
    struct level_##n *at_##n = calloc(1, sizeof *at_##n); \
    *slot = at_##n; \
    slot = (void **)&at_##n->inner;
/* clang-format on */

EACH(DEFINE)
NEST(DEFINE_LEVEL)

struct level_1 *nest;

struct cache {
    long *large;
    int *small;
    short *tiny;
} * cache;

struct gone {
    char bytes[5000];
} * gone;

static void fill(void)
{
    void **slot = (void **)&nest;
    NEST(ADD_LEVEL)
    EACH(FILL)
    cache = calloc(1, sizeof *cache);
    cache->large = calloc(1, 100000);
    cache->small = calloc(1, 40);
    cache->tiny = calloc(1, 6);
    gone = calloc(1, sizeof *gone);
}

static void change(void)
{
    free(gone);
    gone = NULL;
    free(cache->large);
    cache->large = calloc(1, 300000);
}

int main(int argc, char **argv)
{
    fill();
    heapsake_checkpoint("before");
    change();
    heapsake_checkpoint("after");
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
        heapsake_checkpoint("again");
    free(cache->tiny);
    cache->tiny = NULL;
    return 0;
}

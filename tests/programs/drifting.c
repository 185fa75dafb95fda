/* usage: drifting SEED ROUNDS [CHURN]
 *
 * Many call sites hold blocks of random sizes. In each round a site grows, shrinks, replaces its
 * blocks, or keeps a large heap and adds a little to it. A checkpoint follows each round, and then
 * CHURN large blocks that are freed at once. */
#include <heapsake.h>
#include <stdlib.h>

enum {
    SITES = 120,
    FIRST_BLOCKS = 1500,
    BLOCKS_MAX = 4000,
    CHANGES = 600
};

static struct site {
    void *blocks[BLOCKS_MAX];
    int count;
} sites[SITES];

/* The depth of its stack tells which site a block is of. Some sites have blocks that are as large
 * as the distance between samples. */
static void *make(int depth, int site)
{
    return depth ? make(depth - 1, site) : malloc(1 + random() % (site % 5 ? 400 : 12000));
}

static void change(int number, int freed, int added)
{
    struct site *site = &sites[number];
    for (; freed; freed--) {
        void **block = &site->blocks[random() % site->count];
        free(*block);
        *block = site->blocks[--site->count];
    }
    for (; added; added--)
        site->blocks[site->count++] = make(number, number);
}

static void churn(int count)
{
    static unsigned seed;
    while (count--)
        free(malloc(10000 + rand_r(&seed) % 50000));
}

int main(int argc, char **argv)
{
    int rounds = argc > 2 ? atoi(argv[2]) : 1, some = CHANGES / rounds;
    const int freed[] = {0, some, some, 0}, added[] = {some, 0, some, some / 6};
    srandom(atoi(argv[1]));
    heapsake_checkpoint("empty");
    for (int round = 0; round <= rounds; round++) {
        heapsake_phase_begin("round");
        for (int i = 0; i < SITES; i++)
            change(i, round ? freed[i % 4] : 0, round ? added[i % 4] : FIRST_BLOCKS);
        heapsake_phase_end();
        heapsake_checkpoint(round ? "later" : "warm");
        churn(argc > 3 ? atoi(argv[3]) : 0);
    }
    return 0;
}

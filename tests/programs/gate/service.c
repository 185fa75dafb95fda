/* A service with known figures, and two regressions of it.
 *
 *   round                 1      2      3      4
 *   retained_bytes      900    100    300    200     owner log
 *   scratch in parse   2000   2000   5000   2000     owner scratch
 *   start_bytes         120   1020   1120   1420
 *   peak_bytes         2120   3020   6120   3420
 *   end_bytes          1020   1120   1420   1620
 *
 * At the checkpoint "full", the root "cache" reaches 1604 bytes, the marker among them. It shares
 * the first entry with the root "index". At "cleared", only the index's 16 bytes are left. */
#include "../scan/cases.h"

enum {
    ROUNDS = 4,
    SECRET_BYTES = 64
};

static struct cache {
    char *entries[ROUNDS], *secret;
} * cache;
static char **index_block;
static size_t bloat;
static int careless;

static void make_secret(void)
{
    cache->secret = malloc(SECRET_BYTES);
    put_marker(cache->secret + 32);
}

static void start(void)
{
    heapsake_owner_push("cache");
    cache = calloc(1, sizeof *cache);
    index_block = calloc(2, sizeof *index_block);
    make_secret();
    heapsake_owner_pop();
    heapsake_root("cache", cache);
    heapsake_root("index", index_block);
}

static void parse(size_t size)
{
    heapsake_phase_begin("parse");
    heapsake_owner_push("scratch");
    free(malloc(size + bloat));
    heapsake_owner_pop();
    heapsake_phase_end();
}

static void remember(int round, size_t size)
{
    heapsake_owner_push("log");
    cache->entries[round] = malloc(size);
    heapsake_owner_pop();
    index_block[0] = cache->entries[0];
}

static void clear(void)
{
    for (int round = 0; round < ROUNDS; round++)
        free(cache->entries[round]);
    explicit_bzero(cache->secret, careless ? 0 : SECRET_BYTES);
    index_block[0] = careless ? cache->secret : NULL;
    free(careless ? NULL : cache->secret);
    free(cache);
}

static void good(void)
{
    static const size_t kept[ROUNDS] = {900, 100, 300, 200},
                        scratch[ROUNDS] = {2000, 2000, 5000, 2000};
    watch_marker();
    start();
    for (int round = 0; round < ROUNDS; round++) {
        heapsake_phase_begin("round");
        parse(scratch[round]);
        remember(round, kept[round]);
        heapsake_phase_end();
    }
    scrub_stack();
    heapsake_checkpoint("full");
    clear();
    scrub_stack();
    heapsake_checkpoint("cleared");
}

static void bloated(void)
{
    bloat = 3000;
    good();
}

static void keeping(void)
{
    careless = 1;
    good();
}

MAIN(CASE(good), CASE(bloated), CASE(keeping))

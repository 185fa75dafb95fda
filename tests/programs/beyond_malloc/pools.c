/* Pools with known answers at a checkpoint, and misuses of them. */
#include <sys/wait.h>

#include "../scan/cases.h"

enum {
    POOL_BYTES = 8192,
    PIECE_BYTES = 64
};

static _Alignas(16) char array[POOL_BYTES];
static char *pool;
static void *held[4];

/* The environment says where pools come from. */
static char *new_pool(void)
{
    const char *source = getenv("SOURCE") ?: "block";
    if (strcmp(source, "array") == 0)
        return array;
    return strcmp(source, "mapping") == 0 ? map_private(POOL_BYTES) : calloc(1, POOL_BYTES);
}

NOINLINE static void **cut(size_t index)
{
    heapsake_pool_alloc(pool + index * PIECE_BYTES, PIECE_BYTES);
    return (void **)(pool + index * PIECE_BYTES);
}

static void conclude(void (*build)(void))
{
    watch_marker();
    pool = new_pool();
    build();
    scrub_stack();
    heapsake_checkpoint("now");
}

#define DEFINE_CASE(name) \
    NOINLINE static void build_##name(void); \
    static void name(void) \
    { \
        conclude(build_##name); \
    } \
    static void build_##name(void)

/* Two live pieces, three freed ones, and a place that was never a piece. */
DEFINE_CASE(hits)
{
    for (size_t i = 0; i < 5; i++)
        put_marker(cut(i) + 1);
    for (size_t i = 2; i < 5; i++)
        heapsake_pool_free(pool + i * PIECE_BYTES);
    put_marker(pool + POOL_BYTES / 2);
    held[0] = pool + PIECE_BYTES;
}

/* A small piece takes the place of a large one, whose far end is then given up. */
DEFINE_CASE(reset)
{
    heapsake_pool_alloc(pool + 8, 1000);
    put_marker(pool + 500);
    held[0] = cut(1);
}

/* held -> piece -> block -> piece with the marker */
DEFINE_CASE(chain)
{
    void **first = held[0] = cut(1), **middle = first[2] = malloc(100), **last = cut(2);
    middle[3] = last + 1;
    put_marker(last);
    heapsake_root("first", first + 1);
}

/* A lost piece leads to a piece and a block. Another block hangs on a freed piece. */
DEFINE_CASE(leaks)
{
    void **lost = cut(1), **freed = cut(3);
    lost[0] = cut(2);
    lost[1] = malloc(100);
    freed[0] = malloc(1000);
    heapsake_pool_free(freed);
}

DEFINE_CASE(lapsed)
{
    void **piece = cut(1);
    heapsake_root("piece", piece);
    heapsake_pool_free(piece);
    held[0] = cut(1);
}

/* The program has no pointer to the pool's block, but only to a piece. */
DEFINE_CASE(only_pieces)
{
    held[0] = cut(1);
    put_marker(pool + POOL_BYTES / 2);
    pool = NULL;
}

/* A root holds the pool's block, with its one piece, and nothing else does. */
DEFINE_CASE(owned)
{
    void **owner = calloc(2, sizeof *owner);
    owner[0] = pool;
    owner[1] = cut(1);
    heapsake_root("owner", owner);
    pool = NULL;
}

/* Nothing but the list of free pieces leads to the pool's three blocks. */
DEFINE_CASE(free_list)
{
    for (int i = 0; i < 3; i++) {
        void **piece = cut(1);
        heapsake_pool_free(piece);
        *piece = held[0];
        held[0] = piece;
        pool = i < 2 ? new_pool() : NULL;
    }
}

/* The stack that was a pool goes on to hold a payload, and the only pointer to a block. */
static void on_the_stack(void)
{
    _Alignas(16) void *frame[PIECE_BYTES / sizeof(void *)] = {0};
    watch_marker();
    heapsake_pool_alloc(frame, sizeof frame);
    heapsake_pool_free(frame);
    frame[0] = malloc(100);
    put_marker(frame + 1);
    scrub_stack();
    heapsake_checkpoint("now");
    free(frame[0]);
}

DEFINE_CASE(forked)
{
    put_marker(held[0] = cut(1));
    put_marker(held[1] = cut(2));
    if (fork() == 0)
        heapsake_pool_free(held[0]);
    else
        wait(NULL);
}

static void past_the_end(void)
{
    heapsake_pool_alloc((char *)(held[0] = malloc(1000)) + 900, 1000);
}

static void absurd(void)
{
    held[0] = malloc(1000);
    heapsake_pool_alloc(array, SIZE_MAX);
    heapsake_pool_alloc(held[0], SIZE_MAX - 8);
    heapsake_pool_alloc((void *)UINTPTR_MAX, 1);
}

static void wrong_frees(void)
{
    pool = malloc(1000);
    heapsake_pool_free(pool);
    heapsake_pool_free(cut(1) + 1);
    heapsake_pool_free(cut(2));
    heapsake_pool_free(pool + 2 * (size_t)PIECE_BYTES);
    heapsake_pool_free((void *)UINTPTR_MAX);
}

static void null_and_empty(void)
{
    pool = malloc(1000);
    heapsake_pool_alloc(NULL, 100);
    heapsake_pool_free(NULL);
    heapsake_pool_alloc(pool + 8, 0);
    heapsake_pool_free(pool + 8);
}

MAIN(CASE(hits), CASE(reset), CASE(chain), CASE(leaks), CASE(lapsed), CASE(only_pieces),
     CASE(owned), CASE(free_list), CASE(on_the_stack), CASE(forked), CASE(past_the_end),
     CASE(absurd), CASE(wrong_frees), CASE(null_and_empty))

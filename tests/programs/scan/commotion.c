/* Checkpoints while other threads run. No block is ever lost, and TOKENS blocks hold the marker. */
#include <stdatomic.h>
#include <sys/wait.h>

#include "cases.h"

enum {
    THREADS = 3,
    TOKENS = 16,
    CHECKPOINTS = 20
};

/* Far apart in memory, so that a scan that let threads run would miss a pointer on the move. */
static void *_Atomic in_static_data[TOKENS];
static void *_Atomic *shelves[3];
static void **volatile rows[THREADS];
static atomic_bool done;
static sem_t ready;

static void *new_token(void)
{
    char *token = malloc(100);
    put_marker(token + 40);
    return token;
}

static void set_up(void)
{
    watch_marker();
    shelves[0] = in_static_data;
    shelves[1] = calloc(TOKENS, sizeof(void *));
    shelves[2] = (void *_Atomic *)map_private(PAGE);
    for (size_t i = 0; i < TOKENS; i++)
        in_static_data[i] = new_token();
}

static void *move_tokens(void *seed)
{
    void *hand = NULL;
    sem_post(&ready);
    for (uint64_t state = (uintptr_t)seed; !done || hand;) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        hand = atomic_exchange(&shelves[(state >> 40) % 3][(state >> 50) % TOKENS], hand);
    }
    return NULL;
}

/* The only pointer to a block is now and then in the hands of a hook. */
static void *resize_blocks(void *unused)
{
    void **outer = calloc(1, 8);
    sem_post(&ready);
    for (size_t turn = 0; !done; turn++) {
        outer = realloc(outer, 8 + turn % 37 * 24);
        free(*outer);
        *outer = malloc(1 + turn % 100);
        if (turn % 64 == 0)
            sched_yield();
    }
    free(*outer);
    free(outer);
    return unused;
}

/* And here in the vector registers of memmove. */
static void *rotate_row(void *number)
{
    enum {
        LENGTH = 60
    };
    void **row = rows[(uintptr_t)number] = malloc(LENGTH * sizeof *row);
    void *(*volatile move)(void *, const void *, size_t) = memmove;
    for (size_t i = 0; i < LENGTH; i++)
        row[i] = malloc(10);
    scrub_stack();
    sem_post(&ready);
    while (!done) {
        void *kept[20];
        move(kept, row, sizeof kept);
        move(row, row + COUNT_OF(kept), LENGTH * sizeof *row - sizeof kept);
        move(row + LENGTH - COUNT_OF(kept), kept, sizeof kept);
        explicit_bzero(kept, sizeof kept);
    }
    return NULL;
}

static void *pass_through(void *block)
{
    return block;
}

/* And here in those of a thread that is starting, or has ended. */
static void *relay_through_threads(void *unused)
{
    sem_post(&ready);
    while (!done) {
        void *block = NULL;
        pthread_t thread = start_thread(pass_through, malloc(50));
        scrub_stack();
        pthread_join(thread, &block);
        free(block);
    }
    return unused;
}

static void *take_checkpoints(void *unused)
{
    sem_post(&ready);
    for (int i = 0; i < CHECKPOINTS; i++)
        heapsake_checkpoint("now");
    return unused;
}

static void take_checkpoints_slowly(void)
{
    for (int i = 0; i < CHECKPOINTS; i++) {
        sched_yield();
        heapsake_checkpoint("now");
    }
}

static void among(void *(*routine)(void *), void (*act)(void))
{
    pthread_t threads[THREADS];
    set_up();
    for (uintptr_t i = 0; i < THREADS; i++) {
        threads[i] = start_thread(routine, (void *)i);
        await(&ready);
    }
    act();
    done = 1;
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void moving(void)
{
    among(move_tokens, take_checkpoints_slowly);
}

static void resizing(void)
{
    among(resize_blocks, take_checkpoints_slowly);
}

static void rotating(void)
{
    among(rotate_row, take_checkpoints_slowly);
}

static void relaying(void)
{
    among(relay_through_threads, take_checkpoints_slowly);
}

static void all_at_once(void)
{
    among(take_checkpoints, take_checkpoints_slowly);
}

static void fork_children(void)
{
    for (int i = 0; i < 5; i++) {
        int status;
        pid_t child = fork();
        if (!child) {
            heapsake_checkpoint("child");
            exit(0);
        }
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
}

static void forking(void)
{
    among(take_checkpoints, fork_children);
}

MAIN(CASE(moving), CASE(resizing), CASE(rotating), CASE(relaying), CASE(all_at_once), CASE(forking))

/* usage: everything SEED STEPS
 *
 * Several threads do, at random, all that leaves some state in a replay. */
#include <heapsake.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SLOTS = 64,
    THREADS = 3,
    PAGE = 4096,
    PIECES = 8,
    PIECE_BYTES = 64
};

struct node {
    struct node *next;
    char text[24];
};

static const char *const names[] = {"load", "query", "flush"};
static void *shared[SLOTS];
static struct node *list;
static int steps;

static void *shallow(size_t size)
{
    return malloc(size);
}

static void *deep(int depth, size_t size)
{
    return depth ? deep(depth - 1, size) : calloc(1, size);
}

static void *leave_a_block(void *slot)
{
    free(__atomic_exchange_n(&shared[(size_t)slot], shallow(40), __ATOMIC_SEQ_CST));
    return NULL;
}

static void use_blocks(unsigned *seed)
{
    size_t slot = rand_r(seed) % SLOTS,
           size = rand_r(seed) % (rand_r(seed) % 20 ? 300 : 200000) + 1;
    void *block = __atomic_exchange_n(&shared[slot], NULL, __ATOMIC_SEQ_CST);
    int action = rand_r(seed) % 6;
    if (action == 0) {
        block = realloc(block, size);
    } else if (action == 1 && block) {
        heapsake_retag(block, names[size % 3]);
    } else {
        free(block);
        if (action == 2)
            heapsake_owner_push(names[size % 3]);
        block = action == 3 ? NULL : action == 4 ? shallow(size) : deep((int)size % 5, size);
        if (action == 2)
            heapsake_owner_pop();
    }
    free(__atomic_exchange_n(&shared[slot], block, __ATOMIC_SEQ_CST));
}

static void *work(void *argument)
{
    unsigned seed = (size_t)argument;
    char *pool = malloc((size_t)PIECES * PIECE_BYTES), *pages = NULL;
    size_t page_count = 0;
    unsigned in_use = 0;
    for (int step = 0; step < steps; step++) {
        int action = rand_r(&seed) % 16;
        size_t number = rand_r(&seed) % PIECES;
        if (action == 0 && (in_use ^= 1U << number) >> number & 1) {
            heapsake_pool_alloc(pool + number * PIECE_BYTES, PIECE_BYTES - number);
        } else if (action == 0) {
            heapsake_pool_free(pool + number * PIECE_BYTES);
        } else if (action == 1 && pages && number < 2) {
            munmap(pages, page_count * PAGE);
            pages = NULL;
        } else if (action == 1) {
            pages = pages ? mremap(pages, page_count * PAGE, (number + 1) * PAGE, MREMAP_MAYMOVE)
                          : mmap(NULL, (number + 1) * PAGE, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            page_count = number + 1;
        } else if (action == 2) {
            heapsake_counter(names[number % 3], rand_r(&seed) % 200 - 100);
        } else {
            use_blocks(&seed);
        }
    }
    return NULL;
}

static void start_child(unsigned *seed, char **argv)
{
    char *arguments[] = {argv[0], "1", "0", NULL};
    int kind = rand_r(seed) % 3;
    pid_t child = 0;
    if (kind == 0) {
        posix_spawn(&child, argv[0], NULL, NULL, arguments, environ);
    } else if (!(child = fork())) {
        for (int i = 0; i < 20; i++)
            use_blocks(seed);
        if (kind == 1)
            execv(argv[0], arguments);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

static void add_node(unsigned *seed)
{
    struct node *node = malloc(sizeof *node);
    *node = (struct node){.next = rand_r(seed) % 8 ? list : NULL};
    snprintf(node->text, sizeof node->text, "SEC%s", "RET:");
    list = node;
    if (rand_r(seed) % 4 == 0)
        heapsake_root("list", node);
    if (rand_r(seed) % 8 == 0)
        heapsake_ignore(shallow(7));
}

int main(int argc, char **argv)
{
    unsigned seed = strtoul(argv[1], NULL, 10);
    steps = (int)strtol(argv[argc - 1], NULL, 10);
    heapsake_label("seed", argv[1]);
    if (!steps)
        return 0;
    pthread_t threads[THREADS], brief;
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)(size_t)rand_r(&seed));
    for (int step = 0, depth = 0; step < steps / 4; step++) {
        int action = rand_r(&seed) % 100;
        if (action < 20 && depth < 3) {
            heapsake_phase_begin(names[rand_r(&seed) % 3]);
            depth++;
        } else if (action < 45 && depth) {
            heapsake_phase_end();
            depth--;
        } else if (action == 45 || action == 46) {
            start_child(&seed, argv);
        } else if (action == 47) {
            heapsake_checkpoint(names[rand_r(&seed) % 2]);
        } else if (action > 47 && action < 53) {
            pthread_create(&brief, NULL, leave_a_block, (void *)(size_t)(rand_r(&seed) % SLOTS));
            if (action > 48)
                pthread_join(brief, NULL);
        } else if (action > 90) {
            add_node(&seed);
        } else {
            use_blocks(&seed);
        }
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

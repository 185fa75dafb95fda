/* Builds a heap in which every block is reachable, and prints for how many seconds one scan of it
 * stops the program: a checkpoint or, if built with -DWITH_LSAN, LeakSanitizer's check.
 * With `unseen` it only builds it. With `exit` it builds it and exits, for the checkpoint there.
 * Usage: big_heap list|tree|graph BLOCKS [unseen|exit] */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_LSAN
#include <sanitizer/lsan_interface.h>
#else
#include <heapsake.h>
#endif

/* Ten million of these are a gibibyte. */
enum {
    NODE_BYTES = 108
};

struct node {
    struct node *links[3];
    char text[];
};

static struct node *volatile root;

static size_t random_below(size_t limit)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 24) % limit;
}

static void link_list(struct node **nodes, size_t count)
{
    for (size_t i = 1; i < count; i++)
        nodes[i - 1]->links[0] = nodes[i];
}

static void link_tree(struct node **nodes, size_t count)
{
    for (size_t i = 1; i < count; i++)
        nodes[(i - 1) / 2]->links[i % 2] = nodes[i];
}

/* A list in random order, so that all of it is reachable, and two more pointers from each node. */
static void link_graph(struct node **nodes, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        size_t other = random_below(i + 1);
        struct node *swapped = nodes[other];
        nodes[other] = nodes[i];
        nodes[i] = swapped;
    }
    link_list(nodes, count);
    for (size_t i = 0; i < count; i++) {
        nodes[i]->links[1] = nodes[random_below(count)];
        nodes[i]->links[2] = nodes[random_below(count)];
    }
}

static void build(void (*link_nodes)(struct node **, size_t), size_t count)
{
    struct node **nodes = malloc(count * sizeof(struct node *));
    for (size_t i = 0; i < count; i++) {
        if (!nodes || !(nodes[i] = calloc(1, NODE_BYTES)))
            abort();
        memset(nodes[i]->text, 'x', NODE_BYTES - sizeof(struct node));
    }
    link_nodes(nodes, count);
    root = nodes[0];
    free(nodes);
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int look(void)
{
#ifdef WITH_LSAN
    return __lsan_do_recoverable_leak_check();
#else
    heapsake_checkpoint("full");
    return 0;
#endif
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*link_nodes)(struct node **, size_t);
    } shapes[] = {{"list", link_list}, {"tree", link_tree}, {"graph", link_graph}};
    long count = argc >= 3 ? atol(argv[2]) : 0;
    for (size_t i = 0; count > 0 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(argv[1], shapes[i].name) != 0)
            continue;
        build(shapes[i].link_nodes, count);
        if (argc > 3 && strcmp(argv[3], "exit") == 0)
            return 0;
        double start = seconds();
        int leaks = argc > 3 ? 0 : look();
        printf("%.9f\n", seconds() - start);
        fflush(stdout);
        /* At an exit, both tools would look again. */
        execlp(leaks ? "false" : "true", "done", (char *)NULL);
        abort();
    }
    fputs("usage: big_heap list|tree|graph BLOCKS [unseen|exit]\n", stderr);
    return 2;
}

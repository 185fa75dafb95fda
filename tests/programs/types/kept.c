/* Blocks whose types a trace must keep apart and keep whole. With an argument, a forked child takes
 * the checkpoint. */
#include <heapsake.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The two have one size. */
struct left {
    struct right *partner;
    char secret[24];
};

typedef struct right {
    long numbers[4];
} right_alias;

typedef struct {
    long id;
} unnamed;

/* Only kept_private.c knows what is in it. */
struct private_state;
struct private_state *private_make(void *(*allocate)(size_t));

static struct {
    struct left *lefts[3];
    unnamed *unnamed;
    struct private_state *state;
} *volatile kept;

/* All of it is on the line where it is used, so its two calls are one site. */
#define MAKE_BOTH(a, b) ((a) = calloc(1, sizeof *(a)), (b) = calloc(1, sizeof *(b)))

static void *untyped(size_t size)
{
    /* Hides the result from the caller's types. */
    static volatile size_t zero;
    char *block = calloc(1, size);
    return block + zero;
}

int main(int argc, char **argv)
{
    (void)argv;
    kept = calloc(1, sizeof *kept);
    for (int i = 0; i < 5; i++) {
        struct left *left;
        right_alias *right;
        MAKE_BOTH(left, right);
        left->partner = right;
        snprintf(left->secret, sizeof left->secret, "%s", getenv("SECRET") ?: "");
        /* The last two are lost. */
        if (i < 3)
            kept->lefts[i] = left;
    }
    kept->unnamed = calloc(1, sizeof(unnamed));
    kept->state = private_make(untyped);
    if (argc > 1 && fork())
        _exit(wait(NULL) < 0);
    if (!getenv("NO_CHECKPOINT"))
        heapsake_checkpoint("full");
    _exit(0);
}

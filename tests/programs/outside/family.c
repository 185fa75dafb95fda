/* usage: family overlap|turns|successive|killed|heir
 * Processes whose combined peak is known. Pipes alone order them, and nothing else allocates. */
#include <signal.h>
#include <stdbool.h>
#include <string.h>

#include "../hazards/expect.h"

enum {
    CHILDREN = 3,
    ROUNDS = 40,
    BLOCKS = 1000,
    UNIT_BYTES = 100
};

static void *blocks[BLOCKS];
static int orders[CHILDREN][2], answers[2];
static pid_t children[CHILDREN];

static void fill(size_t size)
{
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(size);
}

static void empty(void)
{
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
}

static void serve(int number)
{
    for (char order; read(orders[number][0], &order, 1) == 1 && order != 'q';) {
        if (order == 'a')
            fill((size_t)UNIT_BYTES * (number + 1));
        else
            empty();
        EXPECT(write(answers[1], &order, 1) == 1);
    }
    _exit(0);
}

static void tell(int number, char order)
{
    EXPECT(write(orders[number][1], &order, 1) == 1);
    if (order == 'q')
        expect_exit(children[number], 0);
    else
        EXPECT(read(answers[0], &order, 1) == 1);
}

static void tell_each(const char *sequence)
{
    for (int i = 0; i < CHILDREN; i++) {
        for (const char *order = sequence; *order; order++) {
            if (*order == 'k')
                EXPECT(kill(children[i], SIGKILL) == 0 && wait(NULL) == children[i]);
            else
                tell(i, *order);
        }
    }
}

/* The child has all that its parent has and a little more, for the moment before its exec. */
static void run_a_tool(void)
{
    fill(UNIT_BYTES);
    pid_t child = fork();
    if (child == 0) {
        churn(1, 1);
        execlp("true", "true", NULL);
    }
    expect_exit(child, 0);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2 && pipe(answers) == 0);
    if (strcmp(argv[1], "heir") == 0) {
        run_a_tool();
        return 0;
    }
    for (int i = 0; i < CHILDREN; i++) {
        EXPECT(pipe(orders[i]) == 0);
        children[i] = fork();
        if (children[i] == 0)
            serve(i);
    }
    bool overlap = strcmp(argv[1], "overlap") == 0;
    for (int round = 0; round < ROUNDS; round++) {
        tell_each(overlap ? "a" : "af");
        tell_each(overlap ? "f" : "");
    }
    tell_each(strcmp(argv[1], "successive") == 0 ? "aq"
              : strcmp(argv[1], "killed") == 0   ? "ak"
                                                 : "q");
    return 0;
}

/* More owners, checkpoints and leak sites than the page lists at first. Round N has a block of N
 * bytes that it keeps, and one that it loses N calls deep. */
#include <heapsake.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 60,
    ROUNDS_PER_CHECKPOINT = 5
};

void *kept[ROUNDS];

static void *descend(int depth, size_t size)
{
    return depth > 1 ? descend(depth - 1, size) : calloc(1, size);
}

int main(void)
{
    for (int round = 1; round <= ROUNDS; round++) {
        char name[32];
        snprintf(name, sizeof name, "round-%d", round);
        heapsake_owner_push(name);
        kept[round - 1] = calloc(1, round);
        descend(round, round);
        heapsake_owner_pop();
        if (round % ROUNDS_PER_CHECKPOINT == 0)
            heapsake_checkpoint(name);
    }
    return 0;
}

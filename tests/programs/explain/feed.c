/* Takes the steps on its command line. They fill a heap, free it, and wait. */
#include "../scan/cases.h"

enum {
    MIB = 1 << 20,
    ITEMS = 4096,
    ITEM_BYTES = 16 << 10
};

static void *volatile items[ITEMS], *volatile kept, *volatile pin;

NOINLINE static void keep(void)
{
    kept = malloc(MIB);
}

static void peak(void)
{
    void *volatile block = malloc((size_t)8 * MIB);
    free(block);
}

/* It takes 64 MiB, at an even pace. The last block keeps glibc from giving them back. */
NOINLINE static void load(void)
{
    for (size_t i = 0; i < ITEMS; i++) {
        items[i] = memset(malloc(ITEM_BYTES), 1, ITEM_BYTES);
        if (i % 32 == 0)
            usleep(3000);
    }
    pin = malloc(ITEM_BYTES);
}

static void drop(void)
{
    for (size_t i = 0; i < ITEMS; i++)
        free(items[i]);
}

static void unpin(void)
{
    free(pin);
}

static void idle(void)
{
    for (int i = 0; i < 30; i++)
        usleep(10000);
}

static void checkpoint(void)
{
    heapsake_checkpoint("here");
}

int main(int argc, char **argv)
{
    static const struct test_case steps[] = {CASE(keep), CASE(peak),  CASE(load),      CASE(drop),
                                             CASE(idle), CASE(unpin), CASE(checkpoint)};
    for (int i = 1; i < argc; i++)
        REQUIRE(run_case(steps, COUNT_OF(steps), argv[i]) == 0);
    return 0;
}

/* Keeps blocks of two types, from two calls on one line, while it makes and frees many others. */
#include <heapsake.h>
#include <stdint.h>
#include <stdlib.h>

struct order {
    struct order *next;
    struct note *note;
};

struct note {
    char text[16];
};

static struct order *orders;

static void take_order(void)
{
    struct order *order;
    order = malloc(sizeof *order), order->note = calloc(1, sizeof *order->note);
    order->next = orders;
    orders = order;
}

static void work(void)
{
    static uint64_t random = 1;
    for (int i = 0; i < 400000; i++) {
        random = random * 6364136223846793005U + 1;
        free(malloc(random >> 52));
        if (i % 1000 == 0)
            take_order();
    }
}

int main(void)
{
    work();
    heapsake_checkpoint("early");
    work();
    heapsake_checkpoint("held");
    return 0;
}

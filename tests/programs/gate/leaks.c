/* usage: leaks [name | list | library | main]...
 *
 * Each word is a leak: 100 bytes from an inlined function, 3 nodes of 16 bytes, 300 bytes from a
 * shared library, and 7 bytes from main. */
#include "../scan/cases.h"

void *vendor_open(void);

struct node {
    struct node *next;
    long value;
};

static void *volatile last;

static inline __attribute__((always_inline)) void *copy_name(void)
{
    return malloc(100);
}

NOINLINE static void lose_name(void)
{
    last = copy_name();
}

NOINLINE static struct node *make_tail(struct node *next)
{
    struct node *node = malloc(sizeof *node);
    *node = (struct node){next, 1};
    return node;
}

NOINLINE static void *make_head(struct node *next)
{
    struct node *node = malloc(sizeof *node);
    *node = (struct node){next, 0};
    return node;
}

NOINLINE static void lose_list(void)
{
    last = make_head(make_tail(make_tail(NULL)));
}

NOINLINE static void lose_handle(void)
{
    last = vendor_open();
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "name") == 0)
            lose_name();
        else if (strcmp(argv[i], "list") == 0)
            lose_list();
        else if (strcmp(argv[i], "library") == 0)
            lose_handle();
        else
            last = malloc(7);
    }
    last = NULL;
    scrub_stack();
    return 0;
}

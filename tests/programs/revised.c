/* Its heap changes by known amounts between checkpoints, and between its two versions: -DREVISED
 * moves every line and address. With an argument, it takes that many more checkpoints. */
#include <stdlib.h>

#include "heapsake.h"

#ifdef REVISED
#line 500
#define CACHE_ENTRY 3000
#define INDEX 20000
#else
#define CACHE_ENTRY 1000
#define INDEX 50000
#endif

static void *volatile kept;

static void *load_model(void)
{
    return malloc(4000000);
}

static void fill_cache(int entries)
{
    while (entries--)
        kept = malloc(CACHE_ENTRY);
}

static void *build_index(void)
{
    return malloc(INDEX);
}

#ifdef REVISED
static void open_journal(void)
{
    kept = malloc(70000);
}
#else
static void open_backlog(void)
{
    kept = malloc(9000);
}
#endif

static void *take_buffer(void)
{
    return malloc(6000);
}

int main(int argc, char **argv)
{
    void *model = load_model(), *index = build_index(), *buffer = take_buffer();
    fill_cache(10);
    heapsake_checkpoint("loaded");
    free(buffer);
    buffer = take_buffer();
    fill_cache(90);
#ifdef REVISED
    open_journal();
#else
    open_backlog();
#endif
    heapsake_checkpoint("served");
    free(index);
    heapsake_checkpoint("trimmed");
    for (int left = argc > 1 ? atoi(argv[1]) : 0; left; left--) {
        fill_cache(1);
        heapsake_checkpoint("tick");
    }
    free(buffer);
    free(model);
}

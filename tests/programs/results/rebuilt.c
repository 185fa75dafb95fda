/* Two versions of one program. In the later one every line has moved, `load` keeps 500 bytes more,
 * and `old_cache` has given way to `new_cache`. */
#include <heapsake.h>
#include <stdlib.h>

#ifdef LATER
#line 1000 "moved/elsewhere.c"
#define LOADED_BYTES 1500
#define CACHE new_cache
#else
#define LOADED_BYTES 1000
#define CACHE old_cache
#endif

void *volatile kept[4];

static __attribute__((noinline)) void steady(void)
{
    kept[0] = malloc(64);
    kept[1] = malloc(32);
}

static __attribute__((noinline)) void load(void)
{
    kept[2] = malloc(LOADED_BYTES);
}

static __attribute__((noinline)) void CACHE(void)
{
    kept[3] = malloc(200);
}

int main(void)
{
    heapsake_phase_begin("setup");
    steady();
    heapsake_phase_end();
    heapsake_phase_begin("load");
    heapsake_owner_push("documents");
    load();
    heapsake_owner_pop();
    heapsake_phase_end();
    CACHE();
    return 0;
}

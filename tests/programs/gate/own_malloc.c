/* Has an allocator of its own, which the shim cannot see into. */
#include "../scan/cases.h"

static _Alignas(16) char arena[1 << 20];
static size_t used;

void *malloc(size_t size)
{
    void *block = arena + used;
    used += (size + 15) / 16 * 16;
    return used <= sizeof arena ? block : NULL;
}

void free(void *block)
{
    (void)block;
}

int main(void)
{
    char *block = malloc(1000);
    put_marker(block);
    watch_marker();
    heapsake_root("block", block);
    heapsake_checkpoint("now");
    free(block);
    return 0;
}

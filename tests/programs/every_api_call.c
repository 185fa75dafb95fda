/* Calls each function of heapsake.h once. */
#include <heapsake.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    heapsake_sentinel("secret", "SECRET:", 7);
    heapsake_label("key", "value");
    heapsake_counter("queue", 1);
    heapsake_phase_begin("work");
    heapsake_owner_push("maker");
    char *block = calloc(1, 64);
    heapsake_owner_pop();
    heapsake_retag(block, "keeper");
    heapsake_pool_alloc(block + 16, 16);
    heapsake_pool_free(block + 16);
    heapsake_root("block", block);
    heapsake_phase_end();
    heapsake_checkpoint("worked");
    free(block);
    puts("done");
    return 0;
}

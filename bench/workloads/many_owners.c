/* usage: many_owners OWNERS PHASES
 *
 * Gives each owner a block to keep, and every tenth a counter. Each phase replaces one block. */
#include <heapsake.h>
#include <stdio.h>
#include <stdlib.h>

static void **blocks;

static void replace_block(size_t owner, size_t size)
{
    char name[32];
    snprintf(name, sizeof name, "tenant %zu", owner);
    heapsake_owner_push(name);
    free(blocks[owner]);
    blocks[owner] = malloc(size);
    heapsake_owner_pop();
    if (owner % 10 == 0)
        heapsake_counter(name, (int64_t)size);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size_t owners = strtoul(argv[1], NULL, 10), phases = strtoul(argv[2], NULL, 10);
    if (!owners)
        return 2;
    blocks = calloc(owners, sizeof *blocks);
    for (size_t owner = 0; owner < owners; owner++)
        replace_block(owner, 16);
    for (size_t phase = 0; phase < phases; phase++) {
        heapsake_phase_begin("request");
        replace_block(phase % owners, 16 + phase % 100);
        heapsake_phase_end();
    }
    return 0;
}

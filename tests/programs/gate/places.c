/* Has the marker in just one place, at the checkpoint "now". */
#include "../scan/cases.h"

static char *block;

static void look_with(char *memory)
{
    put_marker(memory);
    watch_marker();
    heapsake_checkpoint("now");
}

static void in_live(void)
{
    look_with(block = malloc(100));
}

static void in_stack(void)
{
    char bytes[MARKER_BYTES];
    look_with(bytes);
}

static void in_static(void)
{
    static char bytes[MARKER_BYTES];
    look_with(bytes);
}

static void in_mapping(void)
{
    look_with(map_private(PAGE));
}

/* Past the words that the allocator writes into a freed block. */
static void in_residue(void)
{
    watch_marker();
    put_marker((block = malloc(100)) + 32);
    free(block);
    heapsake_checkpoint("now");
}

MAIN(CASE(in_live), CASE(in_stack), CASE(in_static), CASE(in_mapping), CASE(in_residue))

/* Holds a block at a checkpoint whose name a shell would act on. */
#include <heapsake.h>
#include <stdlib.h>

static void *block;

int main(void)
{
    block = malloc(500000);
    heapsake_checkpoint("x'; touch gotcha #");
    free(block);
    return 0;
}

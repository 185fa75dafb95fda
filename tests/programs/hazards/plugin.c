/* Built twice with other values, into plugins whose calls lie at the very same offsets. */
#include <stdlib.h>

#ifndef NAME
#define NAME unnamed
#define SIZE 1
#endif

static void NAME(void)
{
    free(malloc(SIZE));
}

void plugin_run(void)
{
    NAME();
}

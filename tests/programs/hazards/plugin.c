/* Built twice with other values, into plugins whose calls lie at the very same offsets. */
#include <stdlib.h>

#ifndef NAME
#define NAME unnamed
#define SIZE 1
#endif

static void NAME(void)
{
    /* Often enough for the shim to predict the stack. */
    for (int i = 0; i < 300; i++)
        free(malloc(SIZE));
}

void plugin_run(void)
{
    NAME();
}

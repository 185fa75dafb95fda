/* The shared library of leaks.c. */
#include <stdlib.h>

void *vendor_open(void)
{
    return malloc(300);
}

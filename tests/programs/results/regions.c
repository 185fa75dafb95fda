/* Two OpenMP regions in one function. In the later version, 500 bytes move from the second to the
 * first. `make` is called with constants, so gcc may clone it as make.constprop.0. */
#include <stdlib.h>

#ifdef LATER
#define MOVED_BYTES 500
#else
#define MOVED_BYTES 0
#endif

void *volatile kept[3];

static __attribute__((noinline)) void make(int index, size_t size)
{
    kept[index] = malloc(size);
}

int main(void)
{
#pragma omp parallel num_threads(1)
    kept[0] = malloc(1000 + MOVED_BYTES);
#pragma omp parallel num_threads(1)
    kept[1] = malloc(2000 - MOVED_BYTES);
    make(2, 64);
    return 0;
}

/* A library, to be built with no unwind table, and a program. They call each other in turn, and at
 * depth N the library allocates N bytes a thousand times. */
#include <stdlib.h>

void descend(int left, int depth, void (*back)(int, int));

#ifdef LIBRARY
void descend(int left, int depth, void (*back)(int, int))
{
    if (left > 1)
        back(left - 1, depth);
    else
        free(malloc(depth));
}
#else
static void call_back(int left, int depth)
{
    descend(left, depth, call_back);
}

int main(void)
{
    for (int i = 0; i < 5000; i++)
        call_back(1 + i % 5, 1 + i % 5);
    return 0;
}
#endif

/* Allocates far more than a shell does, and runs its argument in one. */
#include <stdlib.h>

int main(int argc, char **argv)
{
    free(malloc(16 << 20));
    return argc == 2 && system(argv[1]) == 0 ? 0 : 1;
}

/* No typed pointer leads to these two blocks, so only their calls tell their types. */
#include <stdlib.h>
#include <string.h>

struct point {
    long x, y;
};

static void *volatile kept[2];

int main(void)
{
    struct point *point = malloc(sizeof *point);
    kept[0] = point;
    kept[1] = strdup("name");
    return 0;
}

/* Its one block changes owner again and again, so its live bytes never change. */
#include <heapsake.h>
#include <stdlib.h>

int main(void)
{
    void *block = malloc(5000);
    for (int i = 0; i < 20000; i++)
        heapsake_retag(block, i % 2 ? "left" : "right");
    return 0;
}

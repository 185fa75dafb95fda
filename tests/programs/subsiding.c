/* usage: subsiding PEAK CHURN
 *
 * Holds PEAK blocks and frees them all. Then it allocates and frees CHURN small ones. */
#include <stdlib.h>

int main(int argc, char **argv)
{
    long peak = argc > 2 ? atol(argv[1]) : 0, churn = argc > 2 ? atol(argv[2]) : 0;
    void **list = NULL;
    for (long i = 0; i < peak; i++) {
        void **block = malloc(1000);
        *block = list;
        list = block;
    }
    while (list) {
        void **next = *list;
        free(list);
        list = next;
    }
    static void *ring[1024];
    for (long i = 0; i < churn; i++) {
        free(ring[i % 1024]);
        ring[i % 1024] = malloc(1);
    }
    return 0;
}

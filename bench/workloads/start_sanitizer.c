/* To be preloaded after LeakSanitizer, which then starts only at the first allocation. A program
 * that calls signal() before that, as perl and sqlite3 do, would crash in its wrapper. */
#include <stdlib.h>

__attribute__((constructor)) static void start(void)
{
    void *volatile block = malloc(1);
    free(block);
}

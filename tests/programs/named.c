/* usage: named NAME
 *
 * Gives one name to everything that can have one. */
#include <heapsake.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    char thread_name[16] = "";
    memcpy(thread_name, name, strnlen(name, sizeof thread_name - 1));
    pthread_setname_np(pthread_self(), thread_name);
    heapsake_label(name, name);
    heapsake_counter(name, 1);
    heapsake_sentinel(name, "PAYLOAD", 7);
    heapsake_phase_begin(name);
    heapsake_owner_push(name);
    char *block = memcpy(malloc(100), "PAYLOAD", 7);
    heapsake_root(name, block);
    heapsake_checkpoint(name);
    heapsake_root(name, name); /* not a block, so that a warning has the name too */
    heapsake_phase_end();
    free(block);
    return 0;
}

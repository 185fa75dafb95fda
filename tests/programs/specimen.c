/* The program behind tests/traces: a little of everything that a trace can hold. Its threads and
 * its child run one after another, so every figure is known. */
#include <heapsake.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static char *cache;

static inline __attribute__((always_inline)) char *make_secret(size_t size)
{
    return memcpy(malloc(size), "SECRET:", 7);
}

static void *fill_cache(void *unused)
{
    pthread_setname_np(pthread_self(), "filler");
    heapsake_owner_push("cache");
    cache = make_secret(1000);
    cache = realloc(cache, 4000);
    heapsake_owner_pop();
    return unused;
}

static void lose_a_block(void)
{
    memset(malloc(77), 0, 77);
}

static void run_child(void)
{
    free(cache);
    free(malloc(9000));
    _exit(3);
}

int main(void)
{
    heapsake_label("build", "specimen");
    heapsake_sentinel("secret", "SECRET:", 7);
    heapsake_phase_begin("load");
    pthread_t thread;
    pthread_create(&thread, NULL, fill_cache, NULL);
    pthread_join(thread, NULL);
    heapsake_counter("entries", -5);
    heapsake_root("cache", cache);
    heapsake_checkpoint("loaded");

    heapsake_phase_begin("fork");
    if (fork() == 0)
        run_child();
    wait(NULL);
    heapsake_phase_end();
    heapsake_phase_end();

    munmap(mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8192);
    heapsake_retag(cache, "trash");
    free(cache);
    lose_a_block();
    return 0;
}

/* usage: tour [PAUSE_MS]
 * A little of everything that an export shows: nested and repeated phases, owners, retags, a pool,
 * counters, checkpoints and a child. */
#include <heapsake.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *kept[64];
static size_t kept_count;

static void *keep(size_t size)
{
    return kept[kept_count++] = malloc(size);
}

static void spike(size_t size)
{
    free(malloc(size));
}

static char *cut_pool(void)
{
    char *pool = keep(8000);
    heapsake_owner_push("pieces");
    for (size_t i = 0; i < 6; i++)
        heapsake_pool_alloc(pool + 1000 * i, 100 + i);
    heapsake_owner_pop();
    heapsake_pool_free(pool + 1000);
    heapsake_retag(pool + 2000, "cache");
    return pool;
}

static void serve(size_t round)
{
    heapsake_phase_begin("serve");
    heapsake_owner_push("parser");
    heapsake_counter("queue", 7 - 5 * (int64_t)round);
    void *message = keep(3000 + round);
    heapsake_phase_begin("decode");
    spike(round == 1 ? 90000 : 20000);
    heapsake_counter("queue", 40 + (int64_t)round % 2);
    heapsake_counter("queue", -1);
    heapsake_phase_end();
    heapsake_owner_pop();
    heapsake_retag(message, "cache");
    heapsake_checkpoint("served");
    heapsake_phase_end();
}

int main(int argc, char **argv)
{
    heapsake_phase_begin("load");
    char *pool = cut_pool();
    keep(0);
    heapsake_checkpoint("loaded");
    heapsake_phase_end();
    for (size_t round = 0; round < 3; round++)
        serve(round);
    usleep(argc > 1 ? 1000 * strtoul(argv[1], NULL, 10) : 0);

    heapsake_phase_begin("share");
    pid_t child = fork();
    if (child) {
        waitpid(child, NULL, 0);
        heapsake_phase_end();
    } else {
        heapsake_pool_free(pool);
        spike(150000);
        keep(555);
    }
    free(pool);
    return 0;
}

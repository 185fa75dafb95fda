/* A process that holds much: with children that leak, with many checkpoints, or cut short. */
#include <heapsake.h>
#include <signal.h>
#include <sys/wait.h>

#include "../scan/cases.h"

static void *volatile kept[64];
static void *volatile last;

static void keep(void)
{
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        kept[i] = malloc(128 << 10);
    usleep(20000);
}

static void lose(size_t size)
{
    last = malloc(size);
    last = NULL;
}

static void run_child(const char *phase, size_t size)
{
    pid_t child = fork();
    if (child == 0) {
        heapsake_phase_begin(phase);
        lose(size);
        heapsake_phase_end();
        exit(0);
    }
    REQUIRE(waitpid(child, NULL, 0) == child);
}

static void leaking(void)
{
    run_child("<b>job</b>", 300000);
    run_child("other job", 200000);
    heapsake_phase_begin("keeping");
    keep();
    heapsake_phase_end();
}

static void checked_often(void)
{
    for (int i = 0; i < 320; i++) {
        last = memset(malloc(4000), 1, 4000);
        heapsake_checkpoint("<b>step</b>");
    }
}

/* It holds its blocks for too long to be a spike, and frees them right after the checkpoint. */
static void cleared(void)
{
    keep();
    usleep(500000);
    heapsake_checkpoint("full");
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        free(kept[i]);
}

/* The heap doubles after the only checkpoint, with blocks that `kept` never has. */
static void outgrown(void)
{
    keep();
    heapsake_checkpoint("full");
    last = malloc(10 << 20);
    usleep(100000);
    free(last);
}

/* The checkpoint at exit sees nearly as much. */
static void thinned(void)
{
    keep();
    usleep(500000);
    heapsake_checkpoint("full");
    free(kept[0]);
}

static void killed(void)
{
    keep();
    raise(SIGKILL);
}

/* Only its child has a checkpoint. */
static void unscanned(void)
{
    run_child("job", 1000);
    heapsake_phase_begin("keeping");
    killed();
}

/* It goes on for each line of its input. */
static void waiting(void)
{
    do {
        keep();
        puts("waiting");
        fflush(stdout);
    } while (getchar() == '\n');
    lose(300000);
}

MAIN(CASE(keep), CASE(leaking), CASE(checked_often), CASE(cleared), CASE(outgrown), CASE(thinned),
     CASE(killed), CASE(unscanned), CASE(waiting))

/* Runs that end badly, or leave a gate short of evidence. */
#include <signal.h>
#include <sys/wait.h>

#include "../scan/cases.h"

static void *volatile kept;
static sem_t ready;

/* Its peak and its retained bytes are 1000. */
static void work(void)
{
    heapsake_phase_begin("work");
    kept = malloc(1000);
    heapsake_phase_end();
    free(kept);
}

NOINLINE static void lose(size_t size)
{
    kept = malloc(size);
    kept = NULL;
}

static void leaking(void)
{
    lose(77);
    scrub_stack();
}

static void leaking_nothing(void)
{
    lose(0);
    scrub_stack();
}

static void failing(void)
{
    work();
    exit(5);
}

static void leaking_and_failing(void)
{
    leaking();
    exit(5);
}

static void fail_now(void)
{
    _exit(5);
}

static void failing_in_a_handler(void)
{
    work();
    REQUIRE(atexit(fail_now) == 0);
}

static void killed(void)
{
    work();
    heapsake_phase_begin("cut");
    kept = malloc(500);
    raise(SIGKILL);
}

static void quitting(void)
{
    leaking();
    _exit(0);
}

static void in_child(void (*run)(void))
{
    heapsake_phase_begin("waiting");
    pid_t child = fork();
    if (child == 0) {
        run();
        exit(0);
    }
    REQUIRE(waitpid(child, NULL, 0) == child);
    heapsake_phase_end();
}

static void child_leaking(void)
{
    in_child(leaking);
}

static void child_failing(void)
{
    in_child(failing);
}

static void child_killed(void)
{
    in_child(killed);
}

static void child_quitting(void)
{
    in_child(quitting);
}

static void *turn_deaf(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_setname_np(pthread_self(), "deaf");
    return sleep_for_ever(&ready) ?: unused;
}

static void deaf(void)
{
    watch_marker();
    start_thread(turn_deaf, NULL);
    await(&ready);
}

static void deaf_and_leaking(void)
{
    deaf();
    leaking();
}

static void late_sentinel(void)
{
    heapsake_checkpoint("now");
    watch_marker();
    heapsake_checkpoint("now");
}

/* The block is still there and holds the marker, but no longer under the root's name. */
static void resized_root(void)
{
    watch_marker();
    put_marker(kept = malloc(100));
    heapsake_root("buffer", kept);
    kept = realloc(kept, 100000);
    heapsake_checkpoint("now");
}

static void mapped_under_root(void)
{
    char **index = kept = malloc(sizeof *index);
    watch_marker();
    put_marker(*index = map_private(PAGE));
    heapsake_root("index", index);
    heapsake_checkpoint("now");
}

/* The marker is held at the second of three occurrences. */
static void held_once(void)
{
    static char bytes[MARKER_BYTES];
    watch_marker();
    heapsake_checkpoint("now");
    put_marker(bytes);
    heapsake_checkpoint("now");
    explicit_bzero(bytes, sizeof bytes);
    heapsake_checkpoint("now");
}

/* As a pattern, each first name also means something with a higher figure. */
static void ambiguous_names(void)
{
    heapsake_phase_begin("w*");
    heapsake_phase_end();
    work();
    heapsake_checkpoint("now#1");
    kept = malloc(1000);
    heapsake_checkpoint("now");
}

static void many_warnings(void)
{
    watch_marker();
    for (char name[] = "A"; *name <= 'z'; ++*name)
        heapsake_root(name, name);
}

MAIN(CASE(work), CASE(leaking), CASE(leaking_nothing), CASE(failing), CASE(leaking_and_failing),
     CASE(failing_in_a_handler), CASE(killed), CASE(quitting), CASE(child_leaking),
     CASE(child_failing), CASE(child_killed), CASE(child_quitting), CASE(deaf),
     CASE(deaf_and_leaking), CASE(late_sentinel), CASE(resized_root), CASE(mapped_under_root),
     CASE(held_once), CASE(ambiguous_names), CASE(many_warnings))

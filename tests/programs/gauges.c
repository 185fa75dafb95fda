/* Labels and counters, and phases that each use up one resource. */
#include <heapsake.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    MILLISECOND = 1000000,
    TOUCHED_BYTES = 32 << 20
};

static int64_t cpu_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static void use_resources(void)
{
    heapsake_phase_begin("sleep");
    nanosleep(&(struct timespec){.tv_nsec = 30 * MILLISECOND}, NULL);
    heapsake_phase_end();

    heapsake_phase_begin("spin");
    for (int64_t start = cpu_ns(); cpu_ns() - start < 30 * MILLISECOND;) {
    }
    heapsake_phase_end();

    heapsake_phase_begin("touch");
    char *pages =
        mmap(NULL, TOUCHED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 1, TOUCHED_BYTES);
    heapsake_phase_end();

    heapsake_phase_begin("release");
    munmap(pages, TOUCHED_BYTES);
    heapsake_phase_end();
}

/* Each phase touches one more page, far more often than the RSS is read. */
static void run_short_phases(void)
{
    size_t page = sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, TOUCHED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t done = 0; done < TOUCHED_BYTES; done += page) {
        heapsake_phase_begin("short");
        pages[done] = 1;
        free(malloc(done / page + 1));
        heapsake_phase_end();
    }
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "short") == 0) {
        run_short_phases();
        return 0;
    }
    heapsake_label("build", "debug");
    heapsake_label("build", "release");
    heapsake_label("empty", "");
    heapsake_counter("queue", 50);
    heapsake_counter("queue", 3);

    heapsake_phase_begin("all");
    heapsake_phase_begin("fill");
    heapsake_counter("queue", 9);
    heapsake_counter("queue", -2);
    heapsake_counter("extreme", INT64_MIN);
    heapsake_phase_end();
    use_resources();
    heapsake_phase_end();

    heapsake_counter("extreme", INT64_MAX);
    return 0;
}

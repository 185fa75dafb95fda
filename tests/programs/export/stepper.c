/* usage: stepper [PHASES]
 * For each line of its input it keeps 1000 more bytes, in a phase with a checkpoint, and then runs
 * as many empty phases. Meanwhile it waits, in the phase "idle". */
#include <heapsake.h>
#include <stdlib.h>
#include <unistd.h>

static void *kept[64];

static void *keep(void)
{
    return malloc(1000);
}

static int await_line(void)
{
    char byte;
    heapsake_phase_begin("idle");
    ssize_t size = read(STDIN_FILENO, &byte, 1);
    heapsake_phase_end();
    return size == 1;
}

int main(int argc, char **argv)
{
    long phases = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    heapsake_owner_push("store");
    for (int step = 0; step < 64 && await_line(); step++) {
        heapsake_phase_begin("step");
        kept[step] = keep();
        heapsake_counter("steps", step + 1);
        heapsake_checkpoint("stepped");
        for (long i = 0; i < phases; i++) {
            heapsake_phase_begin("empty");
            heapsake_phase_end();
        }
        heapsake_phase_end();
    }
    return 0;
}

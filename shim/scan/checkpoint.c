#include "scan/checkpoint.h"

#include "base/clock.h"
#include "base/host.h"
#include "scan/classify.h"
#include "scan/frames.h"
#include "scan/schedule.h"
#include "scan/sweep.h"
#include "scan/zero.h"
#include "writer/notes.h"

static void note_registers(struct lane *lane, const struct regions *regions,
                           const struct parked *parked)
{
    sweep_registers(lane, regions, parked->tid, parked->words, CONTEXT_WORDS);
    /* In the middle of a memmove, the only copy of a pointer can be in a wide vector register. */
    for (unsigned part = 0; parked->wait && part < WIDE_PARTS; part++) {
        const uintptr_t *words = NULL;
        size_t count = arch_context_wide_words(parked->wait->context, part, &words);
        sweep_registers(lane, regions, parked->tid, words, count);
    }
}

static void note_threads(struct lane *lane, const struct world *world,
                         const struct regions *regions)
{
    for (const struct task *task = world->tasks; task < world->tasks + world->count; task++) {
        thread_note_name(lane, NOTE_CHECKPOINT_THREAD, (int)task->tid, task->parked != NULL);
        if (task->parked)
            note_registers(lane, regions, task->parked);
    }
    /* libc's descriptor would hold the thread's argument, but it got the shim's struct instead. */
    POOL_EACH (struct thread, thread, &thread_pool)
        if (thread->item.taken && thread->argument)
            sweep_registers(lane, regions, thread->tid, &(uintptr_t){(uintptr_t)thread->argument},
                            1);
}

static void note_begin(struct lane *lane, struct checkpoint_options options)
{
    NOTE(lane, NOTE_CHECKPOINT_BEGIN, .numbers = {options.at_exit, options.cause},
         .bytes = options.name, .size = name_size(lane, options.name, NAME_BYTES_MAX));
}

/* Returns how long it took. */
static uint64_t scan(struct lane *lane, struct parked *self, struct checkpoint_options options)
{
    static struct regions regions;
    uint64_t start = clock_time();
    scan_turn_on(lane);
    struct world world = world_stop(self, options.blocked);
    /* This asks `record` for the modules' variables and types, which a replay needs as soon as the
     * checkpoint begins. */
    classify_memory(&regions, &world);
    note_begin(lane, options);

    bool is_reported = options.cause != CAUSE_FORK;
    int error = world.error ? world.error : regions.error;
    if (is_reported && !error) {
        scan_note_size_classes(lane);
        frames_note(lane, &regions, &world);
    }
    note_threads(lane, &world, &regions);
    if (!error)
        error = sweep_memory(lane, &regions, is_reported);
    uint64_t pause = clock_time() - start;
    NOTE(lane, NOTE_CHECKPOINT_END, .numbers = {pause, error, regions.unsure_of_stacks});
    return pause;
}

void checkpoint_take(struct lane *lane, struct parked *self, struct checkpoint_options options)
{
    /* A scan needs every block. So a sampled run only marks the moment, and stops no thread. */
    if (host.sample_bytes)
        note_begin(lane, options);
    schedule_took(host.sample_bytes ? 0 : scan(lane, self, options));
    world_resume_and_unlock(options.at_exit);
}

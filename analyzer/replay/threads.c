/* Which thread a lane's records are of, and when each thread began and ended. */
#include "replay/image.h"

struct thread *thread_with(struct image *image, const struct event *event, uint32_t tid)
{
    struct thread *thread = array_keyed(&image->process->threads, &image->thread_by_tid, tid);
    if (!thread->start_stamp)
        *thread = (struct thread){tid, .start_stamp = event->stamp};
    return thread;
}

void thread_enter(struct image *image, const struct event *event, uint32_t tid)
{
    const struct thread *thread = thread_with(image, event, tid);
    struct lane_context *lane = array_at(&image->lanes, event->lane);
    lane->thread = thread - image->process->threads.items + 1;
    lane->tid = tid;
}

void thread_start(struct image *image, const struct event *event, uint32_t tid)
{
    /* The kernel reuses ids. */
    if (thread_with(image, event, tid)->ended) {
        *map_slot(&image->thread_by_tid, tid) = image->process->threads.count + 1;
        array_add(&image->process->threads);
    }
    thread_with(image, event, tid)->start_stamp = event->stamp;
    thread_enter(image, event, tid);
}

void thread_end(struct image *image, const struct event *event, uint32_t tid)
{
    struct thread *thread = thread_with(image, event, tid);
    thread->ended = true;
    thread->end_stamp = event->stamp;
}

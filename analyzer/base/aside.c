#include "base/aside.h"

enum {
    /* Fewer take no longer than starting a thread does. */
    ITEMS_MIN = 1 << 14
};

static void *run(void *argument)
{
    struct aside *aside = argument;
    aside->work(aside->context);
    return NULL;
}

bool aside_try(struct aside *aside)
{
    return aside->has_thread = pthread_create(&aside->thread, NULL, run, aside) == 0;
}

void aside_start(struct aside *aside, size_t items)
{
    if (items < ITEMS_MIN || !aside_try(aside))
        run(aside);
}

void aside_wait(struct aside *aside)
{
    if (aside->has_thread)
        pthread_join(aside->thread, NULL);
    aside->has_thread = false;
}

struct half {
    void (*work)(void *context, size_t first, size_t end);
    void *context;
    size_t end;
};

static void do_first_half(void *context)
{
    const struct half *half = context;
    half->work(half->context, 0, half->end);
}

void in_halves(size_t items, void (*work)(void *context, size_t first, size_t end), void *context)
{
    struct half first = {work, context, items / 2};
    struct aside aside = {do_first_half, .context = &first};
    aside_start(&aside, items);
    work(context, first.end, items);
    aside_wait(&aside);
}

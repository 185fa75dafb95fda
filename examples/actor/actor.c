#include "actor.h"

#include <heapsake.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "snapshot/model/checked.h"
#include "snapshot/model/fixture.h"
#include "snapshot/model/pages.h"

enum {
    IDLE_MICROSECONDS = 50000,
    HANDLER_STACK_BYTES = 32768
};

static void evict(struct actor *actor)
{
    inputs_release(actor->history);
    actor->history = NULL;
}

static void clear(struct actor *actor)
{
    evict(actor);
    snapshot_free(actor->snapshot);
    actor->snapshot = NULL;
}

static void capture(struct actor *actor)
{
    clear(actor);
    actor->history = fixture_one_of_each();
    actor->snapshot = snapshot_capture(actor->variant, actor->history);
}

/* Prints only the page's length: its text would stay in stdout's buffer, and count as a hit. */
static void read_page(struct actor *actor)
{
    const char *error;
    char *page = snapshot_page(actor->snapshot, "history", 1, &error);
    char outcome[64];
    if (page)
        snprintf(outcome, sizeof outcome, "%zu characters", strlen(page));
    else
        snprintf(outcome, sizeof outcome, "%s", error);
    free(page);

    const char *key = actor->history    ? "page_after_capture"
                      : actor->snapshot ? "page_after_eviction"
                                        : "page_after_clear";
    heapsake_label(key, outcome);
    printf("%s: %s\n", key, outcome);
}

static void idle(struct actor *actor)
{
    (void)actor;
    usleep(IDLE_MICROSECONDS);
}

static const struct {
    const char *phase;
    void (*handle)(struct actor *actor);
} handlers[] = {
    [MESSAGE_CAPTURE] = {"capture", capture}, [MESSAGE_READ_PAGE] = {"read_page", read_page},
    [MESSAGE_EVICT] = {"evict", evict},       [MESSAGE_IDLE] = {"idle", idle},
    [MESSAGE_CLEAR] = {"clear", clear},       [MESSAGE_STOP] = {"stop", clear},
};

/* The frames that wait for a message lie where the last handler's were, and do not overwrite every
 * word. Without this, a checkpoint would take the handler's pointers and text for live ones. */
__attribute__((noinline)) static void wipe_dead_stack(void)
{
    char dead[HANDLER_STACK_BYTES];
    explicit_bzero(dead, sizeof dead);
}

static void *serve(void *argument)
{
    struct actor *actor = argument;
    pthread_setname_np(pthread_self(), "actor");
    enum message message;
    do {
        message = mailbox_take(&actor->mailbox);
        heapsake_phase_begin(handlers[message].phase);
        handlers[message].handle(actor);
        heapsake_phase_end();
        wipe_dead_stack();
    } while (message != MESSAGE_STOP);
    return NULL;
}

void actor_start(struct actor *actor, const struct variant *variant)
{
    *actor = (struct actor){.variant = variant};
    mailbox_init(&actor->mailbox);
    int error = pthread_create(&actor->thread, NULL, serve, actor);
    if (error)
        errx(EXIT_FAILURE, "cannot start the actor: %s", strerror(error));
}

void actor_stop(struct actor *actor)
{
    mailbox_post(&actor->mailbox, &(enum message){MESSAGE_STOP}, 1);
    pthread_join(actor->thread, NULL);
    mailbox_destroy(&actor->mailbox);
}

/* The start of a process image: after an exec, at the first hook or the shim's constructor,
 * whichever comes first; and after a fork. It allocates nothing. */
#pragma once

#include "base/rebind.h"

/* Turns tracing on or off, if it is still TRACING_UNSTARTED. Only one thread exists then. */
void startup_begin_image(void);

/* Starts the image of an attached process, whose tracing is off. Returns 0 or a negative errno. */
int startup_begin_attached(void);

/* Set-up for the groups of hooks that need it. The `prepare` functions run at the first hook, and
 * the `register` functions in the constructor, where libc's locks are free. */
void heap_hooks_prepare(void);
void new_hooks_prepare(void);
void exec_hooks_register(void);
void extra_hooks_register(void);
void checkpoint_request_register(void);
void fork_hooks_register(void);
void exit_hooks_register(void);

/* For hooks/redirect.c. */
enum {
    NEW_FORMS = 20
};
size_t new_hooks_list(struct rebinding rows[NEW_FORMS]);
void extra_hooks_prepare(void);
bool extra_hooks_bind(void);
void extra_hooks_unbind(void);

/* For hooks/attach.c: makes new forks wait. False if one that is under way does not end soon. */
bool forks_hold(void);
void forks_release(void);

/* The start of a process image: after an exec, at the first hook or the shim's constructor,
 * whichever comes first; and after a fork. It allocates nothing. */
#pragma once

/* Turns tracing on or off, if it is still TRACING_UNSTARTED. Only one thread exists then. */
void startup_begin_image(void);

/* Set-up for the groups of hooks that need it. The `prepare` functions run at the first hook, and
 * the `register` functions in the constructor, where libc's locks are free. */
void heap_hooks_prepare(void);
void new_hooks_prepare(void);
void exec_hooks_register(void);
void extra_hooks_register(void);
void checkpoint_request_register(void);
void fork_hooks_register(void);
void exit_hooks_register(void);

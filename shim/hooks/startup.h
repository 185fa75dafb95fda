/* The start of a process image: after an exec, at the first hook or the shim's constructor,
 * whichever comes first; and after a fork. It allocates nothing. */
#pragma once

/* Moves the tracing on from TRACING_UNSTARTED. Only one thread exists at that point. */
void startup_begin_image(void);

/* Each group of hooks that has something to set up. The first two run at the first hook, the others
 * in the constructor, where libc's locks are free. */
void heap_hooks_prepare(void);
void new_hooks_prepare(void);
void exec_hooks_register(void);
void extra_hooks_register(void);
void checkpoint_request_register(void);
void fork_hooks_register(void);
void exit_hooks_register(void);

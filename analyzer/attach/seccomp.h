/* Asks a thread's seccomp filters, before anything is done on it, whether they allow the system
 * calls that loading the shim and tracing make. It runs their programs; it never suspends them. */
#pragma once

#include "attach/target.h"

/* Whether the thread has filters that must be read. Those that heapsake itself runs under, as in a
 * container, need not be, and cannot. */
bool seccomp_restricts(const struct target *target, pid_t tid);

/* The thread must be stopped. `loads_from_memory` adds the call that makes the shim's memfd. */
int seccomp_check(const struct target *target, pid_t tid, bool loads_from_memory,
                  struct error *error);

/* Reads /proc for another process, which may have chosen its name to look like anything. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"

/* What follows "KEY:" and its blanks in a thread's status, or null. The caller frees it. */
char *proc_status_text(pid_t pid, pid_t tid, const char *key);

/* The same as a number, or 0. */
uint64_t proc_status_number(pid_t pid, pid_t tid, const char *key, int base);

/* Whether the process is in our namespace of a kind, such as "net". Also true if that is unknown.
 */
bool proc_shares_namespace(pid_t pid, const char *kind);

enum {
    PROC_NAME_BYTES = 16
};

/* The page faults of the children that it has waited for. Also gives its name, even of a zombie. */
uint64_t proc_child_faults(pid_t pid, char name[PROC_NAME_BYTES]);

/* False also if all have ended and it ignores SIGCHLD. */
bool proc_has_had_children(pid_t pid);

typedef ARRAY(pid_t) tid_list;

/* The threads that have not ended, the oldest first. */
tid_list proc_threads(pid_t pid);

static inline void tid_list_free(tid_list *list)
{
    array_free(list);
}

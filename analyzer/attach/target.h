/* A running process, as /proc shows it. Nothing here stops or changes it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"

struct target_mapping {
    uint64_t start, end, offset, inode;
    bool executable;
    char *path;
};

struct target {
    pid_t pid;
    pid_t tid;   /* a thread that runs, since the first one's files are empty once it has ended */
    char *label; /* for messages: "redis-server (pid 7)" */
    ARRAY(struct target_mapping) mappings;
};

/* Fails, with the cause and the remedy, unless the process can be read and is not being debugged.
 */
int target_open(struct target *target, pid_t pid, struct error *error);
void target_close(struct target *target);

/* Reads its mappings again. False if it has ended. */
bool target_refresh(struct target *target);

/* Says why the kernel keeps us from the process, and what to do about it. Returns -1. */
int target_explain_denial(const struct target *target, struct error *error);

/* Fails with "cannot attach to LABEL: " and then the reason. */
int target_refuse(const struct target *target, struct error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* "/proc/TID/" and then `name`. The caller frees it. */
char *target_path(const struct target *target, const char *name);

/* An entry of its auxiliary vector, or 0. */
uint64_t target_auxiliary(const struct target *target, uint64_t type);

/* The mapping that an address is in, or null. */
const struct target_mapping *target_mapping_at(const struct target *target, uint64_t address);

bool target_read(const struct target *target, uint64_t address, void *bytes, size_t size);

/* As by SIGSTOP. */
bool target_is_stopped(const struct target *target);

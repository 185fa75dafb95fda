/* Loads the shim into a running process, with that process's own dlopen and within its own rights.
 * If the process cannot see the shim's file, as in a container, it gets a copy in a memfd. That is
 * not done where its mounts restrict what may be executed, since it would get round them. */
#pragma once

#include "attach/target_code.h"
#include "attach/tracee.h"

struct loading {
    char *path;
    char *bytes; /* of that file */
    size_t size;
    bool from_memory;
};

/* Room for the arguments of loading_run's calls. */
size_t loading_data_size(const struct loading *loading);

int loading_open(struct loading *loading, struct error *error);
void loading_close(struct loading *loading);

/* The address of the shim's entry point, or 0 if the process does not have this very shim. */
uint64_t loading_entry(const struct loading *loading, const struct target *target);

/* Decides how to load it, or refuses. It changes nothing in the process. */
int loading_plan(struct loading *loading, const struct target_code *code, struct error *error);

/* Returns the entry point, or 0 with an error. */
uint64_t loading_run(const struct loading *loading, const struct target_code *code,
                     struct tracee *tracee, struct error *error);

/* Writes the dictionary lanes: each module and frame is recorded once, when a stack first runs
 * through it. Nothing here takes the loader's locks. */
#pragma once

#include <dlfcn.h>

#include "writer/lane.h"

/* Starts afresh, in a new process image. */
void modules_start(void);

/* The module's key, or 0 if memory ran out. The first use records the module. */
uint64_t modules_key(const struct dl_find_object *object);

/* Returns the module's key, and asks the analyzer to store the names of the module's variables. */
uint64_t modules_describe_data(const struct dl_find_object *object);

/* The pages that the loader has relocated and then made read-only. */
struct span modules_relro(const struct dl_find_object *object);

size_t modules_thread_local_bytes(const struct dl_find_object *object);

/* Call it for each block that the loader frees. If that is a known module's link map, the module
 * was unloaded. This catches every unload, even those that libc does without a call to dlclose. */
void modules_notice_free(const void *block);

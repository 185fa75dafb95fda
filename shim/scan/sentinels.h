/* The byte strings that checkpoints search for. They stay in the shim's memory and never reach the
 * trace. A name that is given several strings counts the hits of all. */
#pragma once

#include "scan/search.h"
#include "writer/lane.h"

void sentinels_add(struct lane *lane, const char *name, size_t name_size, const void *bytes,
                   size_t size);

/* "NAME=TEXT,NAME=TEXT", where %XX is any byte. */
void sentinels_add_list(struct lane *lane, const char *list);

/* Records every sentinel again, in a new child's image. */
void sentinels_declare(struct lane *lane);

/* A search for all the sentinels so far, or null if there are none. It is never modified. */
extern const struct search *_Atomic sentinels_search;

/* For a new trace. Tracing must be off. */
void sentinels_forget(void);

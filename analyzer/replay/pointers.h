/* Turns the words that a checkpoint took for pointers into the edges of its graph. */
#pragma once

#include "format/note.h"
#include "replay/earlier.h"
#include "replay/locals.h"
#include "replay/python_objects.h"

struct pointer {
    uint64_t address, value;
    struct block_search search; /* for the target */
    bool is_to_start;
};

struct pointers {
    struct graph *graph;
    struct memory_map *memory;
    uint64_t last_address;
    uint32_t source;             /* the last block that starts at or before that */
    ARRAY(struct pointer) batch; /* room for those of one note */
    struct locals locals;
    struct earlier earlier;
    struct python_objects python;
    ARRAY(const struct type *) vtables; /* their classes, by the checkpoint's numbers less one */
};

void pointers_free(struct pointers *pointers);

void pointers_add(struct pointers *pointers, const struct note *note);

/* Adds pointers that have no address: those in registers, or in the kernel. */
void pointers_add_held(struct pointers *pointers, uint32_t holder, const struct note *note);

/* Takes a NOTE_VTABLE or a NOTE_VTABLE_POINTERS. */
void pointers_add_vtables(struct pointers *pointers, const struct note *note);

/* Adds the edges that had to wait for every pointer. Call it before graph_finish. */
void pointers_finish(struct pointers *pointers);

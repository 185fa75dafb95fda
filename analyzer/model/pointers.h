/* Turns the words that a checkpoint took for pointers into the edges of its graph. */
#pragma once

#include "format/note.h"
#include "model/territory.h"

struct pointer {
    uint64_t address, value;
    const uint32_t *bucket;
};

struct pointers {
    struct graph *graph;
    struct territory *territory;
    uint64_t last_address;
    uint32_t source; /* the first block that does not end before that */
    ARRAY(struct pointer) batch;
};

void pointers_add(struct pointers *pointers, const struct note *note);
void pointers_add_registers(struct pointers *pointers, const struct note *note);

/* Turns the heap's resident pages into a picture of how full they are. */
#pragma once

#include "model/resident.h"

/* Pages in a row that are about equally full. */
struct fill {
    uint64_t bytes, used_bytes;
};

typedef ARRAY(struct fill) fill_list;

/* Call it in order of address. */
void occupancy_add(fill_list *fills, uint64_t bytes, uint64_t used_bytes);

struct occupancy occupancy_draw(const fill_list *fills, uint64_t page_bytes);

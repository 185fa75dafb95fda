/* The pieces of a program's own pools. A piece is a block like any other, under its address with
 * PIECE_TAG added, since the first one often has the address of the block that it is cut from. Its
 * bytes are taken from that block while it lives, so the total counts them once. */
#pragma once

#include "heap/blocks.h"
#include "heap/extents.h"
#include "trace/merge.h"

struct image;

struct pools {
    extent_set pieces;   /* the live ones, and what is left of those that were freed */
    extent_set backings; /* a cache: blocks that pieces were cut from, and pages that are in none */
};

void pools_allocate(struct image *image, const struct event *event, struct record piece);
void pools_free_piece(struct image *image, uint64_t address, uint64_t stamp);

/* The memory is given up, and the pieces in it with it. */
void pools_release(struct image *image, uint64_t start, uint64_t end, uint64_t stamp);

/* The same for a block that is about to be freed. Blocks may move. */
void pools_release_block(struct image *image, const struct block *block, uint64_t stamp);

/* The live piece that an address is in, or null. */
struct block *pools_piece_around(struct image *image, uint64_t address);

void pools_free(struct pools *pools);

/* The pieces of a program's own pools. A piece is a block like any other, under its address with
 * PIECE_TAG added, since the first one often has the address of the block that it is cut from. Its
 * bytes are taken from that block while it lives, so the total counts them once. */
#pragma once

#include "base/array.h"
#include "model/blocks.h"
#include "trace/merge.h"

struct image;

/* A block, a mapping, or a page of any other memory, that pieces have been cut from. */
struct pool {
    uint64_t start, end;
    bool is_block;
    struct block_table pieces; /* the last at each address, live or not, without the tag */
};

typedef ARRAY(struct pool) pool_list; /* in order of address */

void pools_allocate(struct image *image, const struct event *event, struct record piece);
void pools_free_piece(struct image *image, uint64_t address, uint64_t stamp);

/* The memory is given up, and the pieces in it with it. */
void pools_release(struct image *image, uint64_t from, uint64_t to, uint64_t stamp);

pool_list pools_copy(const pool_list *pools);
void pools_free(pool_list *pools);

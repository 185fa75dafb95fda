/* Finds which call site's block was freed with a sentinel still in it. It also counts the hits that
 * the shim has since erased, by zeroing a new block. A zeroed struct is empty. */
#pragma once

#include "heap/extents.h"
#include "model/checkpoint.h"

struct erased_hits {
    const char *sentinel;
    uint32_t site; /* the stack of the freed block plus one, or 0 */
    uint64_t count;
};

struct residue {
    extent_set freed; /* kept only if the question asks; `block` is the stack, plus one */
    ARRAY(struct erased_hits) erased;
    struct map erased_index;
};

void residue_add_freed(struct residue *residue, uint64_t start, uint64_t size, uint32_t stack);
void residue_add_erased(struct residue *residue, const char *sentinel, uint64_t address,
                        uint64_t count);

/* Adds to a sentinel's `freed_sites`: one hit that is residue now, or all the erased ones. */
void residue_blame(const struct residue *residue, struct sentinel *sentinel, uint64_t address);
void residue_blame_erased(const struct residue *residue, struct sentinel *sentinel);

/* Puts the sites with the most hits first. */
void residue_rank(struct sentinel *sentinel);

struct residue residue_copy(const struct residue *residue);
void residue_free(struct residue *residue);

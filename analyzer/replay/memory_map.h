/* The memory outside the blocks at a checkpoint: which holder each address belongs to, and which
 * parts could not be read. */
#pragma once

#include "format/record.h"
#include "graph/graph.h"
#include "heap/mappings.h"

struct region {
    uint64_t start, end;
    uint64_t kind; /* range_kind */
    uint64_t whose, bias;
    bool of_file;
};

/* A module's part of each thread's thread-local data. */
struct thread_local_block {
    uint64_t module_key;
    uint64_t offset, size; /* the offset is from a thread's pointer, and may wrap */
};

struct memory_map {
    struct image *image;
    struct graph *graph;
    ARRAY(struct region) ranges; /* in order of address, as are the next */
    ARRAY(struct region) unread;
    ARRAY(struct region) sealed;       /* unread, though the program has data there */
    ARRAY(struct region) root_regions; /* none overlaps another */
    uint64_t on_disk_bytes;
    ARRAY(struct thread_local_block) thread_locals;
    const char *earlier_name; /* EARLIER_MEMORY if the process was attached to, and else null */
};

struct spot {
    uint32_t node; /* HOLDER_NOTHING's for memory that is given up, or is the allocator's */
    uint64_t offset;
    uint64_t stack_address; /* if it is on a stack */
    bool may_be_arena;      /* it may be glibc's own record of an arena */
    bool in_allocator;      /* it is in the allocator's static data */
};

/* The live piece at an address; else HOLDER_NOTHING's node if one was freed there; else NO_NODE. */
uint32_t memory_map_piece_at(const struct memory_map *memory, uint64_t address);

/* Where a pointer is. Its holder is a variable, with its type, if the trace has that. */
struct spot memory_map_locate(const struct memory_map *memory, uint64_t address);

/* The holder of a sentinel at an address. In the allocator's static data it is residue. It has
 * no type, since only the variables that hold pointers get theirs. */
uint32_t memory_map_holder_of_data(const struct memory_map *memory, uint64_t address);

/* Anonymous memory outside the blocks that is all of one use. */
struct stretch {
    uint64_t end;
    enum resident_part part;
    bool held_blocks;              /* it is the allocator's, and has been used */
    const struct region *range;    /* or null */
    const struct mapping *mapping; /* or null */
};

/* The stretch from an address on. It may end early, but is never empty. */
struct stretch memory_map_stretch(const struct memory_map *memory, uint64_t address);

/* Copies the image's root regions, and says whether an address is in one. */
void memory_map_take_root_regions(struct memory_map *memory);
bool memory_map_in_root_region(const struct memory_map *memory, uint64_t address);

void memory_map_add_thread_locals(struct memory_map *memory, const struct note *note);
void memory_map_free(struct memory_map *memory);

/* The node of a thread's stack, registers or thread-local data. */
uint32_t memory_map_thread(const struct memory_map *memory, enum holder_kind kind, uint32_t tid);

/* The node of all the memory from before an attach that has no better name. */
uint32_t memory_map_earlier(const struct memory_map *memory);

/* Call this before graph_finish, since it may add a holder. */
void memory_map_add_unread(struct memory_map *memory, struct region region, enum unread_kind kind);

/* Sets the checkpoint's figures of unread bytes. */
void memory_map_count_unread(const struct memory_map *memory, struct checkpoint *checkpoint);

/* Whose each part of memory outside the blocks is at a checkpoint, and which parts were read. */
#pragma once

#include "format/record.h"
#include "graph/graph.h"

struct region {
    uint64_t start, end;
    uint64_t kind; /* range_kind */
    uint64_t whose, bias;
    bool of_file;
};

struct memory_map {
    struct image *image;
    struct graph *graph;
    ARRAY(struct region) ranges; /* in order of address, as are the next */
    ARRAY(struct region) unread;
    ARRAY(struct region) sealed; /* the unread that the program has written to, and still holds */
    uint64_t on_disk_bytes;
};

struct spot {
    uint32_t node; /* HOLDER_NOTHING's for memory that is given up, or is the allocator's */
    uint64_t offset;
    bool may_be_arena; /* of glibc's */
    bool in_allocator; /* in its static data */
};

/* The live piece at an address; else HOLDER_NOTHING's node if one was freed there; else NO_NODE. */
uint32_t memory_map_piece_at(const struct memory_map *memory, uint64_t address);

struct spot memory_map_locate(const struct memory_map *memory, uint64_t address);

/* The same for what lies there, which in the allocator's static data is not the program's. */
uint32_t memory_map_holder_of_data(const struct memory_map *memory, uint64_t address);

/* The node of a thread's stack, registers or thread-local data. */
uint32_t memory_map_thread(const struct memory_map *memory, enum holder_kind kind, uint32_t tid);

/* Before the graph is finished. */
void memory_map_add_unread(struct memory_map *memory, struct region region, enum unread_kind kind);

/* Sets the checkpoint's figures of unread bytes. */
void memory_map_count_unread(const struct memory_map *memory, struct checkpoint *checkpoint);

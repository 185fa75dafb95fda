/* The pointers in memory that an attached process had before the attach. Its blocks there are
 * unknown, so all of it is a root. But a typed variable that points there shows what lies at that
 * address, and so on from pointer to pointer. Each such object becomes a holder with the path that
 * leads to it, such as "server.db.dict". That only names things: every pointer is still an edge. */
#pragma once

#include "replay/frames.h"
#include "replay/memory_map.h"

struct earlier_pointer {
    uint64_t address, value;
    uint32_t target; /* a block, or NO_NODE */
    bool is_claimed; /* by an object */
};

/* A pointer from a root into earlier memory. */
struct lead {
    struct spot from;
    uint64_t value;
};

/* Set `memory`, and zero the rest. */
struct earlier {
    const struct memory_map *memory;
    ARRAY(struct earlier_pointer) pointers; /* in order of address */
    ARRAY(struct lead) leads;
};

void earlier_free(struct earlier *earlier);

/* Offers a pointer that is at `from`. True if it is in earlier memory: then earlier_finish adds its
 * edge. Call it in order of address, or with an address of 0 for a register. */
bool earlier_take(struct earlier *earlier, struct spot from, struct earlier_pointer pointer);

/* Adds the holders and edges. Call it before graph_finish. */
void earlier_finish(struct earlier *earlier, struct frames *frames);

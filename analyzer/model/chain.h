/* The roots of the heap, the chains of pointers from them, and the cycles that no root leads to. */
#pragma once

#include "format/hash.h"
#include "format/trace.h"
#include "model/exemption.h"
#include "model/tally.h"
#include "types/type.h"

/* Where a block came from. */
struct origin {
    uint32_t stack;
    uint32_t phase_number : 31; /* which occurrence of a phase, or 0 */
    uint32_t inherited : 1;
    const char *owner;
    const char *phase; /* its path, or null */
};

/* A key for a map, which is the same for origins with one stack, owner and path. */
static inline uint64_t origin_key(const struct origin *origin)
{
    return hash_number(hash_number((uintptr_t)origin->owner) + (uintptr_t)origin->phase) +
           origin->stack;
}

/* Where two chains are equally good, the one from the earlier kind is shown. */
enum holder_kind {
    HOLDER_NAMED,
    HOLDER_GLOBAL,
    HOLDER_THREAD_LOCAL,
    HOLDER_MAPPING,
    HOLDER_STACK,
    HOLDER_REGISTERS,
    HOLDER_KERNEL,
    HOLDER_LOADER,
    HOLDER_PIECES,    /* a block that has live pieces is no leak, though they may be */
    HOLDER_EXEMPTION, /* the program has said that what it holds is no leak */
    HOLDER_NOTHING,   /* what "holds" a lost block */
};

/* A root of the heap's graph. What it lacks, or what is unknown, is null or 0. */
struct holder {
    enum holder_kind kind;
    uint32_t tid;
    uint32_t stack;     /* that made the mapping */
    const char *name;   /* of the root, the variable, the thread, or what the kernel keeps it in */
    const char *module; /* that has the variable */
    const char *function;    /* whose frame or registers it is in */
    const char *variable;    /* a local, a thread-local, or a static local of C */
    const struct type *type; /* of the variable; the offsets of its pointers are from its start */
    enum exemption exemption;
    enum staleness staleness; /* a stale pointer says nothing of its target's type */
    bool is_python;           /* it is a Python variable, and its type is that of its value */
};

static inline bool holder_is_local(const struct holder *holder)
{
    return holder->kind == HOLDER_STACK || holder->kind == HOLDER_REGISTERS;
}

/* The name of a HOLDER_MAPPING that stands for memory which an attached process had before. It may
 * be in use or free. If it has a type, its variable is the path by which it is reached. */
#define EARLIER_MEMORY "before the attach"

static inline bool holder_is_earlier(const struct holder *holder)
{
    return holder->kind == HOLDER_MAPPING && holder->name;
}

/* The name of its variable, or null. */
static inline const char *holder_variable(const struct holder *holder)
{
    return holder->kind == HOLDER_GLOBAL ? holder->name : holder->variable;
}

/* The pointer by which a chain goes on. A name that is unknown is null. */
struct pointer_facts {
    uint64_t offset;       /* in the block or the root before */
    uint64_t interior;     /* how far into its target it points */
    const char *member;    /* "slots[3]"; empty if it is all of a variable or an element */
    const char *pattern;   /* the same for all elements: "slots[·]" */
    const char *container; /* the type of the one whose own pointer it is */
    bool is_single;        /* that container is a smart pointer or the like */
    bool is_link;          /* it leads from one part of a container to another */
    bool is_attribute;     /* `member` names an attribute of the last Python object */
    bool is_typed;         /* it is a pointer to the very type that its target has */
};

struct step {
    struct pointer_facts pointer;
    struct origin origin;
    uint64_t size;
    const char *type;
    const char *own_type; /* the same, but for a smart pointer's block, the type of its object */
    bool is_inside;       /* it is a container's node, table or buffer */
    const char *brief;    /* for a block that belongs to a Python object: "its data"; else null */
    uint64_t repeats;     /* blocks in a row of the same kind; the other figures are the first's */
    uint64_t skipped;     /* blocks before this one that are left out of a very long chain */
};

typedef ARRAY(struct step) step_list;

/* The pointer from the last block of some steps back to an earlier one. */
struct closing_edge {
    uint64_t length; /* of the loop that it closes, in blocks; 0 if there is none */
    struct pointer_facts pointer;
};

/* All the chains of one shape, shown by the shortest of them. The blocks of a lost cycle all count
 * for one chain, which goes round it once. */
struct chain {
    struct holder root;
    ARRAY(struct holder) other_roots; /* that also point at the first block */
    step_list steps;
    struct closing_edge closing;
    struct amount ends; /* the blocks that they lead to */
    uint64_t hits;
    uint64_t shortest, longest; /* in blocks */
};

enum branch_kind {
    BRANCH_ROOT,
    BRANCH_BLOCKS,    /* of one kind, behind one member */
    BRANCH_CONTAINER, /* all the parts of the containers in one member */
    BRANCH_CLOSING,   /* the edge that closes a cycle; its step is the block that it leads to */
};

enum recursion {
    RECURSION_NONE,
    RECURSION_LINKED, /* some of its blocks are reached straight from others, as in a list */
    RECURSION_NESTED, /* or by way of other blocks */
};

/* A node of the tree that the chains make together. */
struct branch {
    enum branch_kind kind;
    uint32_t depth;
    size_t chain;       /* the first in the list that passes it */
    uint64_t skipped;   /* branches above it that are left out of a very long chain */
    struct amount held; /* the chains' ends in and below it, whether or not their shape is listed */
    struct amount ends; /* those of its own blocks that are such ends */

    struct step step;     /* to one of its blocks */
    struct amount blocks; /* that the chains pass; in a container, all its parts */
    bool sizes_differ, offsets_differ;
    uint64_t entries; /* of a container, or 0 if they cannot be counted */
    uint64_t cycles;  /* how many lost cycles are entered here */
    enum recursion recursion;
    const char *link; /* the member by which its blocks are linked, or null */
};

struct chains {
    ARRAY(struct chain) list;
    ARRAY(struct branch) tree; /* of those in the list, in preorder, the largest first */
    size_t shapes;             /* before the list was cut */
    struct amount ends;
};

/* All the lost cycles of one shape, shown by a loop through the smallest of them. */
struct cycle {
    uint64_t count;
    struct amount amount;
    struct amount behind;      /* the other lost blocks that are reached through them */
    ARRAY(const char *) types; /* the known ones, each once, but for containers' insides */
    step_list steps;
    struct closing_edge closing;
};

typedef ARRAY(struct cycle) cycle_list;

void chains_free(struct chains *chains);
void cycle_list_free(cycle_list *cycles);

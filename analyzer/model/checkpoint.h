/* What the replay finds out at one checkpoint. docs/definitions.md defines the figures. Totals are
 * always whole; a list that could be long has its largest entries first, and is cut at `top`. */
#pragma once

#include <assert.h>
#include <errno.h>

#include "format/spool.h"
#include "model/chain.h"
#include "model/resident.h"

enum place {
    PLACE_LIVE,
    PLACE_STACK,
    PLACE_STATIC,
    PLACE_MAPPING,
    PLACE_RESIDUE,
    PLACES
};

extern const char *const place_names[PLACES];

/* Hits in blocks of one origin and size, or in one root. */
struct hit_group {
    enum place place;
    uint64_t hits;
    struct holder holder; /* unless they are live */
    struct origin origin; /* if they are, as is the rest */
    uint64_t blocks, size;
    bool unreachable;
};

struct sentinel_under_root {
    uint64_t hits;
    struct chains chains;
};

/* Hits that were left in the freed blocks of one site. */
struct freed_site {
    uint32_t stack;
    uint64_t hits;
};

struct sentinel {
    const char *name;
    uint64_t hits[PLACES], unreachable, live_bytes;
    uint64_t erased; /* hits in residue that the shim has zeroed, in all the time before */
    ARRAY(struct freed_site) freed_sites; /* of residue and erased hits, if asked for */
    struct map freed_index;
    const char *advice; /* on its hits in mappings, or null */
    ARRAY(struct hit_group) groups;
    struct chains chains;
    ARRAY(struct sentinel_under_root) roots; /* in the order of the checkpoint's */
};

struct root_share {
    const char *name;
    struct amount reachable, exclusive;
};

typedef ARRAY(struct root_share) root_shares;

struct root {
    struct root_share total;
    bool lapsed;
    root_shares owners, phases;
};

/* What holds some blocks: a member of one of the program's types, or a root or a member of it. */
struct member_name {
    const char *owner;     /* the type, or null if it is `holder` */
    const char *path;      /* in that; null if it is unknown, and empty for a whole variable */
    uint64_t offset;       /* in the owner, if the path is unknown */
    const char *container; /* the member's type, if that is a library's container */
    struct holder holder;
    bool is_python; /* then `container` is the type of its value, whatever that is */
};

static inline bool member_is_known(const struct member_name *member)
{
    return member && (member->owner || member->path);
}

/* A root, or some blocks that are alike, in the tree of what dominates what. */
struct dominator {
    unsigned depth;
    struct holder holder;         /* the nearest, if these are blocks */
    struct amount own, dominated; /* a root has no blocks of its own */

    struct member_name member; /* zeroed unless it tells more than the entry above does */
    bool is_in_parent;         /* the member is in the root or the type of the entry above */
    bool is_inside;            /* they are a container's buffers and nodes, of whatever type */
    const char *type;          /* null if it is unknown, or for such insides */
    bool has_origin;           /* they were grouped by origin, and not only by member and type */
    struct origin origin;
};

typedef ARRAY(struct dominator) dominator_list; /* in preorder */

/* The blocks of one type. */
struct type_share {
    const char *name; /* null for the unknown */
    struct amount amount;
    uint64_t retained_bytes; /* not known in a difference */
    bool is_listed;          /* it is among the first by one of its figures */
};

typedef ARRAY(struct type_share) type_shares;

struct leak {
    uint32_t stack;
    struct amount direct, indirect;
    const char *type;     /* null unless all its lost blocks are known to have one type */
    struct amount behind; /* the indirect leaks, of any site, that its direct ones lead to */
};

/* The lost blocks of one site and phase that are, or are reached through, direct leaks of a site.
 */
struct leak_route {
    uint32_t head_stack, stack;
    struct amount amount;
    uint32_t cycle; /* that they are in or behind: its index plus one, or 0 */
    uint32_t phase; /* the number of the one that they were allocated in */
    bool is_direct;
};

struct lost_block {
    uint64_t size;
    uint32_t route;      /* its index */
    uint32_t first_edge; /* its edges end where those of the next block begin */
};

struct lost_set {
    ARRAY(struct leak_route) routes;
    /* With EXTRA_LOST_GRAPH, each block and the indexes of those that it points to. */
    ARRAY(struct lost_block) blocks;
    ARRAY(uint32_t) edges;
};

/* The blocks of one site that the program exempts from leak checks, and all that only they hold. */
struct exempted {
    enum exemption how;
    uint32_t stack;
    struct amount amount;
};

typedef ARRAY(struct exempted) exempted_list;

struct leaks {
    struct amount direct, indirect;
    ARRAY(struct leak) sites; /* never cut, nor are the next four */
    cycle_list cycles;
    struct lost_set own;
    struct lost_set inherited; /* what a forked child has lost of its parent's, which is no leak */
    exempted_list exempted;
    struct chains chains;
};

struct site_share {
    uint32_t stack;
    struct amount amount;
    uint64_t largest;
    const char *type;    /* only in a verdict on leaks: that of the site's lost blocks, or null */
    const char *in_case; /* likewise: the case that allocated them, or null */
};

struct holder_share {
    struct holder holder;
    struct amount amount;
};

struct member_share {
    struct member_name member;
    struct amount amount;
    ARRAY(struct member_share) inner; /* the nearer members that hold much of it */
};

struct block_set {
    struct amount amount;
    uint64_t largest;
    ARRAY(struct site_share) sites;
    ARRAY(struct holder_share) holders;
    ARRAY(struct member_share) members; /* this and the next are empty if nothing has a type */
    type_shares types;
    size_t holder_count, member_count; /* before those lists were cut */
};

struct difference {
    uint32_t since; /* the earlier checkpoint's index plus one, or 0 if there is none */
    struct block_set added, survivors;
};

/* All the blocks that one container or variable holds, at any depth, or all the lost ones. Where no
 * member is known, it is those of one line of the program. */
struct container_share {
    uint64_t key; /* the same at every checkpoint; 0 for the lost blocks */
    struct member_name member;
    struct amount amount;
    ARRAY(struct site_share) sites;
    struct chain chain; /* to a block of its largest line and type; none if they are lost */
};

/* The findings that take time and that few commands show. A command says which it wants. */
enum extras {
    EXTRA_HOLDERS = 1,    /* `holders`, and the types with what they retain */
    EXTRA_DOMINATORS = 2, /* `dominators` */
    EXTRA_GROWTH = 4,     /* the members and types of a difference */
    EXTRA_ALL = EXTRA_HOLDERS | EXTRA_DOMINATORS | EXTRA_GROWTH,
    EXTRA_CONTAINERS = 8,  /* `containers`, which no report shows */
    EXTRA_LOST_GRAPH = 16, /* the pointers between leaked blocks, which suppressions follow */
    EXTRA_DETAILS = 32,    /* with EXTRA_HOLDERS: `details` */
};

struct checkpoint_thread {
    uint32_t tid;
    const char *name;
    bool stopped;
};

/* The error of a checkpoint whose scan --max-size has taken out of the trace. */
#define SCAN_DROPPED ENODATA

struct checkpoint {
    const char *name;
    const char *phase;
    uint32_t occurrence; /* of its name, from 1 */
    bool at_exit;
    bool judges_leaks; /* it is that of __lsan_do_leak_check or, if there is none, at exit */
    bool abrupt;       /* the exit was one that runs no handler or destructor, such as _exit */
    uint64_t stamp, pause_ns;
    uint64_t end_stamp; /* of the pause, which began a little before `stamp` */
    bool automatic;     /* a recording option chose its moment, and not the program or its user */
    bool has_graph;     /* if the question leaves it out, only `live` and `resident` are known */

    /* What it could not see. After an error, only `live` is known. */
    int error;
    ARRAY(struct checkpoint_thread) threads;
    size_t unstopped_threads;
    uint64_t unread_bytes, unread_live_bytes;
    uint64_t sealed_bytes;  /* unread and in no block, though the program has data there */
    uint64_t on_disk_bytes; /* unread parts of shared files, where it may have put pointers */
    bool unsure_of_stacks;  /* some dead stack may have been taken for a root */

    struct amount live, unreachable;
    struct resident resident;
    ARRAY(struct root) roots;
    ARRAY(struct sentinel) sentinels;
    dominator_list dominators; /* by every pointer */
    dominator_list holders;    /* by the owners' pointers alone, with the lost blocks */
    type_shares types;         /* the unknown, and the first `top` by each figure */
    size_t type_count;         /* of known types, before the list was cut */
    struct amount typed;
    struct site_share untyped_site; /* the one with the most bytes of unknown type */
    /* The unreachable blocks. At `exit`, those that are freed afterwards are left out. */
    struct leaks lost;
    struct difference difference;
    ARRAY(struct container_share) containers;
    struct details *details; /* or null; see details.h */
    struct chains answer;    /* the chains that the command asked for */
    uint64_t asked_retains;  /* the bytes that those blocks retain, if a type was asked for; or 0 */
    bool has_asked_type;     /* some block has the type that it asked for, whatever its origin */
};

/* Whether the program had done its work, and may have freed what it held. */
static inline bool checkpoint_is_final(const struct checkpoint *checkpoint)
{
    return checkpoint->at_exit ||
           (checkpoint->automatic && strcmp(checkpoint->name, MAIN_CHECKPOINT) == 0);
}

static inline bool checkpoint_left_data_unread(const struct checkpoint *checkpoint)
{
    return checkpoint->unread_live_bytes || checkpoint->sealed_bytes || checkpoint->on_disk_bytes;
}

/* Whether a block that looks lost may be held from somewhere that was not seen. */
static inline bool checkpoint_in_doubt(const struct checkpoint *checkpoint)
{
    return checkpoint->error || checkpoint->unstopped_threads ||
           checkpoint_left_data_unread(checkpoint);
}

/* The hits that are not residue. */
static inline uint64_t sentinel_held(const struct sentinel *sentinel)
{
    const uint64_t *hits = sentinel->hits;
    return hits[PLACE_LIVE] + hits[PLACE_STACK] + hits[PLACE_STATIC] + hits[PLACE_MAPPING];
}

/* The hits that are residue, or were until the shim erased them. */
static inline uint64_t sentinel_left_behind(const struct sentinel *sentinel)
{
    return sentinel->hits[PLACE_RESIDUE] + sentinel->erased;
}

static inline struct amount leaks_total(const struct leaks *leaks)
{
    struct amount total = leaks->direct;
    amount_add(&total, leaks->indirect);
    return total;
}

int exempted_by_bytes(const void *first, const void *second);

/* Its error, in words. */
const char *checkpoint_error(const struct checkpoint *checkpoint);

/* Whether a user's NAME, or NAME#N for the Nth, means this occurrence of a name. */
bool occurrence_matches(const char *name, uint32_t occurrence, const char *wanted);

static inline bool checkpoint_matches(const struct checkpoint *checkpoint, const char *wanted)
{
    return occurrence_matches(checkpoint->name, checkpoint->occurrence, wanted);
}

/* Null if the checkpoint has none of this name. */
const struct sentinel *checkpoint_sentinel(const struct checkpoint *checkpoint, const char *name);
const struct root *checkpoint_root(const struct checkpoint *checkpoint, const char *name);

void checkpoint_free(struct checkpoint *checkpoint);

/* What a trace says of types: their layouts, and what each call tells of the blocks beneath it.
 *
 * The run's stacks merge two calls on one line, and two instances of a generic function, though
 * they may allocate different types. So evidence goes by call paths, which keep every address. */
#pragma once

#include "format/note.h"
#include "types/call.h"

struct type_evidence {
    struct type_table types;
    ARRAY(struct call_evidence) calls; /* by a call's number; those past the end have none */
    struct map call_by_address;
    bool lacked_capstone;
};

void type_evidence_free(struct type_evidence *evidence);

/* The number of the call at one of a module's addresses, from 1. */
uint32_t type_evidence_call(struct type_evidence *evidence, uint64_t module_key, uint64_t address);

/* Takes an ENTRY_TYPE or an ENTRY_CALL. */
void type_evidence_add(struct type_evidence *evidence, const struct note *entry);

/* A stack's innermost call, and the earlier path that has the rest. Path 0 is the empty one. */
struct call_path {
    uint32_t parent, call;
};

typedef ARRAY(struct call_path) call_paths;

static inline uint32_t call_paths_add(call_paths *paths, uint32_t parent, uint32_t call)
{
    *array_at(paths, MAX(paths->count, 1)) = (struct call_path){parent, call};
    return paths->count - 1;
}

enum {
    STACK_TYPES_MAX = 8
};

/* What the calls of one stack say of its blocks. */
struct stack_evidence {
    unsigned flags; /* CALL_CERTAIN and the flags that go with it, and CALL_COUNTED */
    size_t count;
    const struct type *types[STACK_TYPES_MAX];
    /* Hashes of the calls that were asked, and of a few more. Both are 0 for an empty stack. A type
     * must fit all blocks of the first. Blocks with the second and one size have one type. */
    uint64_t call_key, site_key;
    unsigned doubtful; /* a bit for each type that only some of the blocks may have */
    bool is_mixed;     /* blocks with its site_key and one size may still differ in type */
};

struct stack_evidence type_evidence_of(const struct type_evidence *evidence,
                                       const call_paths *paths, uint32_t path);

/* A rule is what is cached for each return address: its frame's number in the trace, and how to
 * step to the caller's frame with only the stack and frame pointers. Nothing here waits. */
#pragma once

#include <dlfcn.h>

#include "base/cache.h"

enum rule_kind {
    RULE_SP = 1,      /* the CFA is the stack pointer plus an offset */
    RULE_BP,          /* the frame pointer plus an offset */
    RULE_BP_INDIRECT, /* the CFA is stored at bp + offset: the function realigned its stack */
    RULE_OUTERMOST,
    RULE_UNKNOWN, /* there is no unwind table: see guess.h */
    RULE_GENERAL, /* it needs the general unwinder, in cursor.h */
};

enum bp_place {
    BP_UNCHANGED,
    BP_FROM_CFA,
    BP_FROM_BP
};

enum {
    FRAME_BITS = 26
};

union rule {
    uint64_t packed;
    struct {
        uint64_t kind : 3;
        uint64_t bp_place : 2;
        uint64_t frame : FRAME_BITS; /* 0 for the shim's own frames, which stacks leave out */
        int64_t saves : SAVES_BITS;  /* as arch_pack_saves has them */
        int64_t cfa_words : CFA_OFFSET_BITS;
    };
};

_Static_assert(sizeof(union rule) == sizeof(uint64_t), "a rule must fit in a word");

/* Where the return address is, in bytes from the CFA. */
static ALWAYS_INLINE intptr_t rule_pc_offset(union rule rule)
{
    return arch_saved_pc_words(rule.cfa_words, rule.saves) * (intptr_t)sizeof(uintptr_t);
}

/* Where the caller's frame pointer is, in bytes from what bp_place says. */
static ALWAYS_INLINE intptr_t rule_bp_offset(union rule rule)
{
    return arch_saved_bp_words(rule.cfa_words, rule.saves) * (intptr_t)sizeof(uintptr_t);
}

/* Sets the rule's offsets. False if they do not come back as they went in. */
static inline bool rule_pack(union rule *rule, int64_t cfa_offset, int64_t pc_offset,
                             int64_t bp_offset)
{
    const int64_t word = sizeof(uintptr_t);
    rule->cfa_words = cfa_offset / word;
    rule->saves = arch_pack_saves(cfa_offset / word, pc_offset / word, bp_offset / word);
    return rule->cfa_words * word == cfa_offset && rule_pc_offset(*rule) == pc_offset &&
           rule_bp_offset(*rule) == bp_offset;
}

/* Records a frame in the trace, before any stack can use its number. */
typedef void frame_definer(uint32_t frame, const struct dl_find_object *module, uintptr_t address);

extern struct cache rule_cache;

/* Goes up whenever cached rules become invalid. */
extern _Atomic uint32_t rule_generation;

/* Starts afresh, as in a new process image. */
void rules_start(frame_definer *define);

/* Forgets the code of a module that is gone: another may take its addresses. */
void rules_forget(struct span code);

/* Takes a frame number. Returns 0 once all are taken. */
uint32_t rules_new_frame(void);

union rule rule_learn(uintptr_t address);

static ALWAYS_INLINE union rule rule_for(uintptr_t address)
{
    union rule rule = {cache_get(&rule_cache, address)};
    return likely(rule.packed) ? rule : rule_learn(address);
}

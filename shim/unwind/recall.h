/* Stacks that come round again. A program makes its calls in much the same order each time, so the
 * last stack and the caller's place predict the next. A prediction is confirmed as a walker's last
 * stack is, by every word that a walk would have depended on; but here no load waits for another.
 *
 * It does not lock, allocate from the program's heap, or touch errno. It has one user at a time. */
#pragma once

#include "unwind/walker.h"

enum {
    RECALL_SLOT_BITS = 12,
    RECALL_BYTES = 64 << 10,
    CHECKS_AT_ONCE = 4
};

struct known_stack {
    struct call call;
    uint32_t number;
    uint16_t check_count; /* a multiple of CHECKS_AT_ONCE */
    bool bp_matters;
    struct walk_check checks[]; /* in the order in which a walk would read them */
};

struct recall_store {
    uint16_t slots[1 << RECALL_SLOT_BITS]; /* offsets in `bytes`; the stack at 0 matches no call */
    _Alignas(64) uint8_t bytes[RECALL_BYTES];
};

/* A zeroed one is empty. */
struct recall {
    struct recall_store *store; /* null for a thread that has allocated little */
    uint32_t last_number, generation;
    uint32_t used, walks;
};

static ALWAYS_INLINE uint16_t *recall_slot(struct recall_store *store, uint32_t number,
                                           uintptr_t pc, uintptr_t sp)
{
    uint64_t mixed = pc ^ sp << 20 ^ (uint64_t)number << 40;
    return &store->slots[mixed * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECALL_SLOT_BITS)];
}

/* It stops at the first difference: past that, the slots may be of a stack that is gone. */
static ALWAYS_INLINE bool recall_confirm(const struct known_stack *known, const struct call *call)
{
    if (known->call.pc != call->pc || known->call.sp != call->sp ||
        (known->bp_matters & (known->call.bp != call->bp)))
        return false;
    const struct walk_check *check = known->checks, *end = check + known->check_count;
    for (; check < end; check += CHECKS_AT_ONCE) {
#pragma GCC unroll 4
        for (size_t i = 0; i < CHECKS_AT_ONCE; i++)
            if (unlikely(*(const volatile uintptr_t *)check[i].slot != check[i].value))
                return false;
    }
    return true;
}

/* The number that the call's stack was learnt with, or 0. */
static ALWAYS_INLINE uint32_t recall_stack(struct recall *recall, const struct call *call)
{
    struct recall_store *store = recall->store;
    if (unlikely(!store || recall->generation !=
                               atomic_load_explicit(&rule_generation, memory_order_acquire)))
        return 0;
    const struct known_stack *known =
        (const void *)&store->bytes[*recall_slot(store, recall->last_number, call->pc, call->sp)];
    return likely(recall_confirm(known, call)) ? recall->last_number = known->number : 0;
}

/* Takes the walker's stack, whose call has not returned, as the one that follows the last. */
void recall_learn(struct recall *recall, const struct walker *walker, uint32_t number);

/* Prepares for another thread's stack, or for other numbers. */
void recall_reset(struct recall *recall);

#include "model/type_evidence.h"

#include "format/hash.h"
#include "types/type_entry.h"

enum {
    /* Recursion can pass a block on through any number of calls. */
    ASKED_CALLS_MAX = 64,
    /* Enough to see past a wrapper whose result could not be followed. */
    SITE_CALLS = 3,
};

void type_evidence_free(struct type_evidence *evidence)
{
    type_table_free(&evidence->types);
    array_free(&evidence->calls);
    map_free(&evidence->call_by_address);
}

uint32_t type_evidence_call(struct type_evidence *evidence, uint64_t module_key, uint64_t address)
{
    uint32_t *number = map_slot(&evidence->call_by_address, module_key ^ hash_number(address));
    return *number = *number ?: evidence->call_by_address.count;
}

void type_evidence_add(struct type_evidence *evidence, const struct note *entry)
{
    if (entry->type == ENTRY_TYPE) {
        type_entry_read(&evidence->types, entry);
        return;
    }
    uint32_t call = type_evidence_call(evidence, entry->numbers[0], entry->numbers[1]);
    *array_at(&evidence->calls, call) = type_entry_read_call(&evidence->types, entry);
    evidence->lacked_capstone |= evidence->calls.items[call].flags & CALL_NOT_FOLLOWED;
}

static const struct call_evidence *call_of(const struct type_evidence *evidence,
                                           const call_paths *paths, uint32_t path)
{
    static const struct call_evidence none;
    uint32_t call = path ? paths->items[path].call : 0;
    return call < evidence->calls.count ? &evidence->calls.items[call] : &none;
}

/* `is_doubtful` says that only some of the stack's blocks may have got as far as this call. */
static void add_types(struct stack_evidence *found, const struct call_evidence *call,
                      bool is_doubtful)
{
    for (size_t i = 0; i < CALL_TYPES_MAX; i++) {
        const struct type *type = call->types[i];
        size_t at = 0;
        while (type && at < found->count && !type_same(found->types[at], type))
            at++;
        if (!type || !type->name || at == STACK_TYPES_MAX)
            continue;
        if (at == found->count) {
            found->types[found->count++] = type;
            found->doubtful |= 1U << at;
        }
        if (!is_doubtful && !(call->flags & CALL_FIRST_IS_DOUBTFUL << i))
            found->doubtful &= ~(1U << at);
    }
}

struct stack_evidence type_evidence_of(const struct type_evidence *evidence,
                                       const call_paths *paths, uint32_t path)
{
    struct stack_evidence found = {0};
    bool goes_on = true, may_be_cut_up = false, may_be_kept = false, picks_second = false;
    for (int i = 0; i < ASKED_CALLS_MAX && path && goes_on; i++) {
        const struct call_evidence *call = call_of(evidence, paths, path);
        found.call_key = hash_number(found.call_key + paths->items[path].call) | 1;
        path = paths->items[path].parent;
        if (call->flags & (CALL_CERTAIN | CALL_OF_LIBRARY))
            found.count = found.flags = found.doubtful = may_be_kept = 0;
        if (call->flags & CALL_UNLESS_CUT_UP && may_be_cut_up)
            break;
        may_be_cut_up |= call->flags & CALL_MAY_CUT_UP;
        add_types(&found, call, may_be_kept);
        may_be_kept |= call->flags & CALL_MAY_KEEP;
        if (call->flags & CALL_CERTAIN && found.count > 1) {
            found.types[0] = found.types[picks_second];
            found.count = 1;
        }
        picks_second = call->flags & CALL_PICKS_SECOND;
        found.flags |=
            call->flags & (CALL_CERTAIN | CALL_MAY_BE_MERGED | CALL_MAY_BE_RETYPED | CALL_COUNTED);
        goes_on = call->flags & CALL_CERTAIN
                      ? call->flags & CALL_MAY_BE_MERGED &&
                            call_of(evidence, paths, path)->flags & CALL_CERTAIN
                      : call->flags & CALL_PASSES_ON;
    }
    found.site_key = found.call_key;
    for (int i = 0; i < SITE_CALLS && path && !(found.flags & CALL_CERTAIN); i++) {
        const struct call_evidence *call = call_of(evidence, paths, path);
        found.site_key = hash_number(found.site_key + paths->items[path].call) | 1;
        path = paths->items[path].parent;
        /* asprintf's inner functions hand the block on in memory, and may have no names. */
        if (!found.count && call->flags == CALL_OF_LIBRARY && call->types[0] &&
            call->types[0]->kind == TYPE_SCALAR) {
            add_types(&found, call, false);
            found.call_key = found.site_key;
        }
    }
    /* If a branch decides the type, then one block says nothing of the next. */
    for (size_t i = 0; i < found.count; i++)
        found.is_mixed |= found.doubtful >> i & 1 && found.types[i]->kind != TYPE_SCALAR;
    return found;
}

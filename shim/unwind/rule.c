#include "unwind/rule.h"

#include "base/host.h"
#include "unwind/dwarf.h"
#include "unwind/expression.h"
#include "unwind/frame.h"

struct cache rule_cache;
_Atomic uint32_t rule_generation;

static frame_definer *define_frame;
static _Atomic uint32_t frame_count;

void rules_start(frame_definer *define)
{
    define_frame = define;
    frame_count = 0;
    cache_reset(&rule_cache);
    rule_generation++;
}

void rules_forget(struct span code)
{
    cache_forget(&rule_cache, code);
    rule_generation++;
}

uint32_t rules_new_frame(void)
{
    uint32_t frame = frame_count >> FRAME_BITS ? UINT32_MAX : ++frame_count;
    return frame >> FRAME_BITS ? 0 : frame;
}

/* Recognises "bp + offset", and with `indirect` "the word at bp + offset". */
static bool is_bp_expression(const uint8_t *expression, bool indirect, int64_t *offset)
{
    struct dwarf_input in = dwarf_checked_block(expression);
    if (dwarf_byte(&in) != OP_BREG0 + REGISTER_BP)
        return false;
    *offset = dwarf_signed(&in);
    return (!indirect || dwarf_byte(&in) == OP_DEREF) && in.next == in.end;
}

static union rule simplify(const struct cfi *cfi)
{
    const union rule general = {.kind = RULE_GENERAL};
    const struct cfi_row *row = &cfi->row;
    if (row->how[cfi->return_column] == CFI_UNDEFINED)
        return (union rule){.kind = RULE_OUTERMOST};
    if (cfi->signal_frame || row->how[REGISTER_SP] != CFI_SAME ||
        row->how[cfi->return_column] != CFI_AT_OFFSET)
        return general;

    union rule rule = {0};
    int64_t cfa_offset = row->cfa_operand, bp_offset = row->operand[REGISTER_BP];
    int64_t pc_offset = row->operand[cfi->return_column];
    if (row->cfa_is_expression &&
        is_bp_expression(cfi->expressions + cfa_offset, true, &cfa_offset))
        rule.kind = RULE_BP_INDIRECT;
    else if (!row->cfa_is_expression && row->cfa_register == REGISTER_SP)
        rule.kind = RULE_SP;
    else if (!row->cfa_is_expression && row->cfa_register == REGISTER_BP)
        rule.kind = RULE_BP;
    else
        return general;

    if (row->how[REGISTER_BP] == CFI_AT_OFFSET)
        rule.bp_place = BP_FROM_CFA;
    else if (row->how[REGISTER_BP] == CFI_AT_EXPRESSION &&
             is_bp_expression(cfi->expressions + bp_offset, false, &bp_offset))
        rule.bp_place = BP_FROM_BP;
    else if (row->how[REGISTER_BP] != CFI_SAME)
        return general;

    return rule_pack(&rule, cfa_offset, pc_offset, rule.bp_place ? bp_offset : pc_offset) ? rule
                                                                                          : general;
}

static NOINLINE union rule read_rule(const void *table, uintptr_t address)
{
    struct cfi cfi;
    if (frame_describe(table, address, &cfi))
        return simplify(&cfi);
    return (union rule){.kind = host_is_entry_point(address) ? RULE_OUTERMOST : RULE_UNKNOWN};
}

NOINLINE union rule rule_learn(uintptr_t address)
{
    /* Generated code may be replaced at any time, so it is left to guess.h. */
    struct dl_find_object module;
    if (_dl_find_object((void *)address, &module) != 0)
        return read_rule(NULL, address);

    union rule rule = read_rule(module.dlfo_eh_frame, address);
    if (!span_has(host.shim, address)) {
        uint32_t frame = rules_new_frame();
        if (!frame)
            return (union rule){.kind = RULE_UNKNOWN};
        define_frame(frame, &module, address);
        rule.frame = frame;
    }
    cache_put(&rule_cache, address, rule.packed);
    return rule;
}

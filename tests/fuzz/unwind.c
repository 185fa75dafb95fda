/* A module that is nothing but its unwind tables, .eh_frame_hdr first: the rules for its first few
 * functions, and the values of their expressions. */
#include <assert.h>
#include <dlfcn.h>
#include <string.h>

#include "base/sys.h"
#include "target.h"

static struct span tables;
static _Alignas(PAGE_BYTES_MIN) uintptr_t stack[PAGE_BYTES_MIN / sizeof(uintptr_t)];

static int find_module(void *address, struct dl_find_object *found)
{
    found->dlfo_map_start = (void *)tables.start;
    found->dlfo_map_end = (void *)tables.end;
    return span_has(tables, (uintptr_t)address) ? 0 : -1;
}

/* The shim reads any page that it can, which here would be the sanitizer's guard zones too. */
static bool is_in_stack(uintptr_t address)
{
    return address - (uintptr_t)stack < sizeof stack;
}

/* The readers are compiled here, with those two in place of the loader and the kernel. */
#define _dl_find_object find_module
#define sys_readable is_in_stack
#include "unwind/cfi.c"        // NOLINT(bugprone-suspicious-include)
#include "unwind/expression.c" // NOLINT(bugprone-suspicious-include)

static void follow_rules(const struct cfi *cfi)
{
    struct registers registers;
    for (size_t i = 0; i < COUNT_OF(registers.value); i++)
        registers.value[i] = (uintptr_t)&stack[8 * i];
    struct stack_reader reader = {0};
    const struct cfi_row *row = &cfi->row;
    uintptr_t cfa = (uintptr_t)stack, value;
    if (row->cfa_is_expression)
        expression_evaluate(cfi->expressions + row->cfa_operand, &registers, &reader, NULL, &cfa);
    for (size_t i = 0; i < COUNT_OF(row->how); i++) {
        assert(row->how[i] != CFI_IN_REGISTER || row->operand[i] >= 0);
        if (row->how[i] == CFI_AT_EXPRESSION || row->how[i] == CFI_IS_EXPRESSION)
            expression_evaluate(cfi->expressions + row->operand[i], &registers, &reader, &cfa,
                                &value);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum {
        FIRST_ROW = 12,
        ROW_BYTES = 8,
        ROWS = 8
    };
    static const unsigned depths[] = {0, 5, 40, 100000};
    tables = (struct span){(uintptr_t)data, (uintptr_t)data + size};
    for (size_t row = 0, at = FIRST_ROW; row < ROWS; row++, at += ROW_BYTES) {
        int32_t start = 0;
        if (at + sizeof start <= size)
            memcpy(&start, data + at, sizeof start);
        struct cfi cfi;
        for (size_t i = 0; i < COUNT_OF(depths); i++)
            if (cfi_find(data, tables.start + start + depths[i], &cfi))
                follow_rules(&cfi);
    }
    return 0;
}

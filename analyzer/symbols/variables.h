/* Where a function's variables and parameters are at each of its instructions, from DWARF.
 * debug_info_variables caches them. */
#pragma once

#include "base/array.h"
#include "symbols/dwarf_copy.h"

/* A base is a register, by DWARF's number, or one of these. */
enum {
    BASE_CFA = 1000, /* the stack pointer before the call that made the frame */
    BASE_MODULE,     /* the load bias */
};

enum place_kind {
    PLACE_REGISTER, /* it is in the register `base` */
    PLACE_MEMORY,   /* it is at the address base + offset */
    PLACE_VALUE,    /* it is stored nowhere, but equals base + offset */
};

struct variable {
    Dwarf_Die die;
    Dwarf_Die function; /* an inlined subroutine, or the subprogram itself */
    Dwarf_Die scope;    /* the innermost entry around it that has addresses */
    bool is_parameter;
};

/* Where a variable, or a piece of it, is before each instruction from `start` up to `end`. gcc also
 * writes empty ranges, for a variable that was there only between two instructions. */
struct variable_place {
    uint64_t start, end;
    uint32_t variable; /* its index */
    enum place_kind kind;
    unsigned base;
    int64_t offset;
    uint32_t piece_offset, piece_size; /* within the variable; both 0 for all of it */
    /* The range is only that of the variable's scope, as at -O0. So the place may hold something
     * else before the variable is first set, and after it is last used. */
    bool is_for_scope;
};

/* Those of inlined functions and of lexical blocks too. Places that need more than a base and an
 * offset are left out, and so are variables that have no other. */
struct function_variables {
    ARRAY(struct variable) variables;
    ARRAY(struct variable_place) places;
};

/* `function` is a subprogram that has code. */
struct function_variables variables_read(struct dwarf_copy *copy, Dwarf_Die *function);
void variables_free(struct function_variables *variables);

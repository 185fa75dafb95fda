#include "symbols/variables.h"

#include <dwarf.h>

#define MOST_NESTING 256
#define MOST_PLACES (1 << 20)

struct reading {
    struct dwarf_copy *copy;
    struct function_variables found;
    bool has_frame_base;
    struct variable_place frame_base;
};

/* An expression, with the attribute that it came from. */
struct expression {
    Dwarf_Attribute *attribute;
    Dwarf_Op *ops;
    size_t count;
};

static bool read_indexed_address(const struct expression *expression, int64_t *offset)
{
    Dwarf_Attribute indexed;
    Dwarf_Addr address;
    if (dwarf_getlocation_attr(expression->attribute, expression->ops, &indexed) != 0 ||
        dwarf_formaddr(&indexed, &address) != 0)
        return false;
    *offset = (int64_t)address;
    return true;
}

/* Reads the first operation. */
static bool read_base(const struct reading *reading, const struct expression *expression,
                      struct variable_place *place)
{
    const Dwarf_Op *op = expression->ops;
    place->kind = PLACE_MEMORY;
    place->offset = 0;
    if ((op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) || op->atom == DW_OP_regx) {
        place->kind = PLACE_REGISTER;
        place->base = op->atom == DW_OP_regx ? (uint8_t)op->number : op->atom - DW_OP_reg0;
        return op->atom != DW_OP_regx || op->number <= UINT8_MAX;
    }
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        place->base = op->atom - DW_OP_breg0;
        place->offset = (int64_t)op->number;
        return true;
    }
    switch (op->atom) {
    case DW_OP_fbreg:
        place->base = reading->frame_base.base;
        place->offset = (int64_t)((uint64_t)reading->frame_base.offset + op->number);
        return reading->has_frame_base;
    case DW_OP_call_frame_cfa:
        place->base = BASE_CFA;
        return true;
    case DW_OP_addr:
        place->base = BASE_MODULE;
        place->offset = (int64_t)op->number;
        return true;
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
        place->base = BASE_MODULE;
        return read_indexed_address(expression, &place->offset);
    default:
        return false;
    }
}

/* Reads an expression that has no pieces. */
static bool read_place(const struct reading *reading, const struct expression *expression,
                       struct variable_place *place)
{
    if (!expression->count || !read_base(reading, expression, place))
        return false;
    for (size_t i = 1; i < expression->count; i++) {
        const Dwarf_Op *op = &expression->ops[i];
        if (place->kind != PLACE_MEMORY)
            return false;
        /* LLVM gives the base of a frame that is larger than a page like this. */
        bool adds_constant =
            op->atom == DW_OP_consts && i + 1 < expression->count && op[1].atom == DW_OP_plus;
        if (op->atom == DW_OP_plus_uconst || adds_constant)
            place->offset = (int64_t)((uint64_t)place->offset + op->number);
        else if (op->atom == DW_OP_stack_value)
            place->kind = PLACE_VALUE;
        else
            return false;
        i += adds_constant;
    }
    return true;
}

/* `place` has its range and its variable already. */
static void add_places(struct reading *reading, const struct expression *whole,
                       struct variable_place place)
{
    struct expression piece = {whole->attribute, whole->ops, 0};
    for (size_t i = 0; i < whole->count; i++) {
        const Dwarf_Op *op = &whole->ops[i];
        if (op->atom == DW_OP_bit_piece)
            return;
        if (op->atom != DW_OP_piece) {
            piece.count++;
            continue;
        }
        place.piece_size = (uint32_t)op->number;
        if (place.piece_size && read_place(reading, &piece, &place))
            array_push(&reading->found.places, place);
        place.piece_offset += place.piece_size;
        piece = (struct expression){whole->attribute, whole->ops + i + 1, 0};
    }
    if (piece.count == whole->count && read_place(reading, whole, &place))
        array_push(&reading->found.places, place);
}

static bool is_list(Dwarf_Attribute *location)
{
    unsigned form = dwarf_whatform(location);
    return form == DW_FORM_sec_offset || form == DW_FORM_loclistx || form == DW_FORM_data4 ||
           form == DW_FORM_data8;
}

static bool has_room(const struct reading *reading)
{
    return reading->found.places.count < MOST_PLACES;
}

static void add_variable(struct reading *reading, Dwarf_Die *die, Dwarf_Die *function,
                         Dwarf_Die *scope)
{
    Dwarf_Attribute location;
    if (!dwarf_attr(die, DW_AT_location, &location))
        return;
    size_t places_before = reading->found.places.count;
    struct variable_place place = {.variable = (uint32_t)reading->found.variables.count};
    struct expression expression = {.attribute = &location};
    Dwarf_Addr base;
    ptrdiff_t next = 0;
    if (is_list(&location)) {
        dwarf_copy_locations(reading->copy);
        while (has_room(reading) &&
               (next = dwarf_getlocations(&location, next, &base, &place.start, &place.end,
                                          &expression.ops, &expression.count)) > 0)
            add_places(reading, &expression, place);
    } else if (dwarf_getlocation(&location, &expression.ops, &expression.count) == 0) {
        place.is_for_scope = true;
        while (has_room(reading) &&
               (next = dwarf_ranges(scope, next, &base, &place.start, &place.end)) > 0)
            add_places(reading, &expression, place);
    }
    if (reading->found.places.count > places_before)
        array_push(&reading->found.variables,
                   {*die, *function, *scope, dwarf_tag(die) == DW_TAG_formal_parameter});
}

/* `scope` is the innermost entry that has addresses. */
static void add_children(struct reading *reading, Dwarf_Die *parent, Dwarf_Die *function,
                         Dwarf_Die *scope, int depth)
{
    Dwarf_Die die;
    if (depth == MOST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
            add_variable(reading, &die, function, scope);
        } else if (tag == DW_TAG_inlined_subroutine) {
            add_children(reading, &die, &die, &die, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_GNU_formal_parameter_pack ||
                   tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
            bool has_code = dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges);
            add_children(reading, &die, function, has_code ? &die : scope, depth + 1);
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

struct function_variables variables_read(struct dwarf_copy *copy, Dwarf_Die *function)
{
    struct reading reading = {.copy = copy};
    Dwarf_Attribute attribute;
    struct expression base = {.attribute = &attribute};
    reading.has_frame_base = dwarf_attr(function, DW_AT_frame_base, &attribute) &&
                             !is_list(&attribute) &&
                             dwarf_getlocation(&attribute, &base.ops, &base.count) == 0 &&
                             read_place(&reading, &base, &reading.frame_base);
    add_children(&reading, function, function, function, 0);
    return reading.found;
}

void variables_free(struct function_variables *variables)
{
    array_free(&variables->variables);
    array_free(&variables->places);
}

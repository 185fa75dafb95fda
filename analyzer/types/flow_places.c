/* The declared types of the registers and the memory at one moment of a function. */
#include <dwarf.h>

#include "types/flow_state.h"

enum {
    /* As in `a->b->c->d = malloc(size)`. */
    LOADS_MAX = 4
};

#define PLACES_EACH(place, moment) \
    for (const struct range *range_ = \
             ranges_find(&(moment).function->places, (moment).state->address); \
         range_; \
         range_ = ranges_next(&(moment).function->places, (moment).state->address, range_)) \
        for (const struct variable_place *place = /* NOLINT: a declaration */ \
             &(moment).function->variables->places.items[range_->value]; \
             place; (place) = NULL)

static struct variable *variable_of(struct moment moment, const struct variable_place *place)
{
    return &moment.function->variables->variables.items[place->variable];
}

static struct type *type_of(struct moment moment, const struct variable_place *place)
{
    return type_read_of(moment.flow->reader, &variable_of(moment, place)->die);
}

static bool is_chosen(struct moment moment, const struct variable_place *place, unsigned choices)
{
    const struct variable *variable = variable_of(moment, place);
    return !(choices & ONLY_PARAMETERS) ||
           (variable->is_parameter && variable->function.addr == moment.function->die.addr);
}

/* The place's base plus its offset: a variable's address if it is in memory, and else its value. */
static bool sum_of(struct moment moment, const struct variable_place *place, struct value *sum)
{
    if (place->base < GENERAL_REGISTERS)
        *sum = moment.state->registers[place->base];
    else if (place->base == BASE_CFA)
        *sum = moment.state->cfa;
    else if (place->base == BASE_MODULE)
        *sum = (struct value){.symbol = SYMBOL_NONE};
    else
        return false;
    *sum = value_plus(*sum, place->offset);
    return true;
}

static struct type *target_in(struct moment moment, const struct type *type, uint64_t offset)
{
    const struct type *pointer = type_field(type, offset).pointer;
    return pointer ? type_target(moment.flow->reader, (struct type *)pointer) : NULL;
}

static bool has_word_at(const struct type *type, uint64_t offset)
{
    uint64_t tail;
    return type && (int64_t)offset >= 0 &&
           (offset + WORD_BYTES <= type->size || type_tail(type, &tail));
}

/* Finds where in a variable the word at an address is. The variable's place is in memory. */
static bool offset_in_variable(struct moment moment, const struct variable_place *place,
                               struct value address, uint64_t *offset)
{
    struct value start;
    if (!sum_of(moment, place, &start) || !values_are_related(start, address) ||
        (int64_t)(address.offset - start.offset) < 0)
        return false;
    uint64_t distance = address.offset - start.offset;
    const struct type *type = type_of(moment, place);
    *offset = place->piece_offset + distance;
    return type && distance + WORD_BYTES <= (place->piece_size ?: type->size);
}

static bool overwrites(const struct instruction *instruction, unsigned number)
{
    for (unsigned i = 0; i < instruction->move_count; i++)
        if (!instruction->moves[i].to.is_memory && instruction->moves[i].to.base == number)
            return true;
    return instruction->clobbers & register_bit(number);
}

/* A register that DWARF gives for a whole scope may hold other things until the variable is set.
 * After that it is not changed, so it is believed at the scope's last instruction. */
static bool ends_scope(struct moment moment, const struct variable_place *place,
                       const struct instruction *instruction)
{
    const struct function_variables *variables = moment.function->variables;
    const struct variable_place *first = place, *end = array_last(&variables->places) + 1;
    if (place->end > instruction->address + instruction->size)
        return false;
    while (first > variables->places.items && first[-1].variable == place->variable)
        first--;
    for (; first < end && first->variable == place->variable; first++)
        if (first->end > place->end)
            return false;
    bool is_lost = instruction->control == CONTROL_CALL &&
                   !(moment.flow->machine.convention->preserved & register_bit(place->base));
    return place->start == place->end || (!is_lost && !overwrites(instruction, place->base));
}

/* For a block of the source that begins after the call: gcc may move one of its instructions above
 * the branch that leads to it, but hardly one that uses the pointer. */
static bool is_in_scope(struct moment moment, const struct variable_place *place, unsigned choices,
                        uint64_t source)
{
    Dwarf_Die *scope = &variable_of(moment, place)->scope;
    if (place->is_for_scope || scope->addr == moment.function->die.addr ||
        dwarf_haspc(scope, source) > 0)
        return true;
    return (choices & USES_POINTER || dwarf_tag(scope) != DW_TAG_lexical_block) &&
           dwarf_haspc(scope, moment.state->address) != 0;
}

/* An inlined wrapper that returns `void *` may see the memory as bytes, whatever it is for. */
static bool is_wrappers_bytes(struct moment moment, struct variable *variable,
                              const struct type *target)
{
    if (!is_byte(target) || variable->function.addr == moment.function->die.addr)
        return false;
    struct type *result = type_read_of(moment.flow->reader, &variable->function);
    return result && result->kind == TYPE_POINTER && !type_target(moment.flow->reader, result);
}

/* Adds what the word at an offset in a variable points to. */
static void add_variable(struct moment moment, const struct variable_place *place, uint64_t offset,
                         unsigned choices, struct reach *reach)
{
    struct type *target = target_in(moment, type_of(moment, place), offset);
    if (target && !is_wrappers_bytes(moment, variable_of(moment, place), target))
        reach_add_entry(reach, (struct reached_type){target, place->variable,
                                                     .is_out_of_scope = !is_in_scope(
                                                         moment, place, choices, reach->source)});
}

static void add_words_in_memory(struct moment moment, const struct variable_place *place,
                                unsigned choices, struct reach *reach)
{
    uint64_t offset;
    for (unsigned i = 0; i < moment.state->cell_count; i++) {
        const struct cell *cell = &moment.state->cells[i];
        if (value_is_followed(cell->value) &&
            offset_in_variable(moment, place, cell->address, &offset))
            add_variable(moment, place, offset, choices, reach);
    }
}

void flow_add_variables(struct moment moment, const struct instruction *instruction,
                        unsigned choices, struct reach *reach)
{
    PLACES_EACH (place, moment) {
        struct value value;
        /* An empty range may describe the end of the code before, which a jump here skips. */
        if ((place->start >= place->end && !(choices & AFTER_PREVIOUS)) ||
            !is_chosen(moment, place, choices))
            continue;
        /* A scope's slot may hold something stale, so it counts only when it is stored to. */
        if (place->kind == PLACE_MEMORY && !place->is_for_scope)
            add_words_in_memory(moment, place, choices, reach);
        if (place->kind != PLACE_MEMORY && sum_of(moment, place, &value) &&
            value_is_followed(value) &&
            (!place->is_for_scope || choices & ONLY_PARAMETERS ||
             ends_scope(moment, place, instruction)))
            add_variable(moment, place, place->piece_offset, choices, reach);
    }
}

bool flow_variables_end(struct moment moment, const struct instruction *call)
{
    bool any = false;
    PLACES_EACH (place, moment) {
        if (place->kind != PLACE_REGISTER || place->is_for_scope || place->start >= place->end ||
            !(moment.flow->machine.convention->preserved & register_bit(place->base)) ||
            !value_is_followed(moment.state->registers[place->base]))
            continue;
        if (place->end > call->address + call->size)
            return false;
        /* An inlined function's variables also end if this call is the last thing that it does. */
        Dwarf_Die *function = &variable_of(moment, place)->function;
        any |= function->addr == moment.function->die.addr ||
               dwarf_haspc(function, call->address + call->size) > 0;
    }
    return any;
}

/* A word at `address`, or at some unknown multiple of `stride` from there. */
struct word {
    struct value address;
    uint64_t stride;
};

/* Gathers what several declarations say of one word. */
struct agreement {
    struct type *type;
    bool is_disputed;
};

static void hear(struct agreement *agreement, struct type *type)
{
    agreement->is_disputed |= type && agreement->type && !type_same(type, agreement->type);
    agreement->type = agreement->type ?: type;
}

static struct type *target_within(struct moment moment, const struct type *object, uint64_t offset)
{
    return has_word_at(object, offset) ? target_in(moment, object, offset) : NULL;
}

static struct type *target_of_word(struct moment moment, const struct type *object, uint64_t offset,
                                   uint64_t stride)
{
    struct type *target = target_within(moment, object, offset);
    /* The constant part of an index may lead out of its array, into the member or the variable
     * before it. So it is believed only near the start of an array. */
    if (stride && (target_within(moment, object, offset + stride) != target ||
                   target_within(moment, object, offset - 2 * stride) == target))
        return NULL;
    return target;
}

/* The same for what a pointer leads to, which may be any element of an array. */
static struct type *target_of_pointee(struct moment moment, const struct type *object,
                                      uint64_t offset, uint64_t stride)
{
    return object && stride && object->size == stride
               ? target_in(moment, object, (offset + stride) % stride)
               : target_of_word(moment, object, offset, stride);
}

/* Variables whose scopes nest may share a slot, if the outer one is declared later. */
static struct type *target_in_local(struct moment moment, struct word word, unsigned choices)
{
    const struct variable_place *innermost = NULL;
    uint64_t offset, found = 0;
    PLACES_EACH (place, moment) {
        if (place->kind == PLACE_MEMORY && place->is_for_scope && place->start < place->end &&
            (!innermost || place->end - place->start < innermost->end - innermost->start) &&
            offset_in_variable(moment, place, word.address, &offset)) {
            innermost = place;
            found = offset;
        }
    }
    return innermost && is_chosen(moment, innermost, choices)
               ? target_of_word(moment, type_of(moment, innermost), found, word.stride)
               : NULL;
}

static struct type *target_in_global(struct moment moment, struct word word)
{
    struct result_flow *flow = moment.flow;
    const struct import *import = flow_import(flow, word.address);
    if (!flow->debug_info || (word.address.symbol && !(import && import->definition)))
        return NULL;
    uint64_t address = word.address.offset + (import ? import->definition : 0);
    ARRAY(const struct global_symbol) globals;
    globals.count = symbol_file_globals(flow->file, &globals.items);
    const struct global_symbol *global = array_last_at_most(&globals, address, address);
    Dwarf_Die die;
    if (!global || address - global->address >= global->size ||
        !dwarf_index_variable(debug_info_index(flow->debug_info), global->address, false, &die))
        return NULL;
    return target_of_word(moment, type_read_of(flow->reader, &die), address - global->address,
                          word.stride);
}

/* Hears each variable that points at or before the word. */
static void hear_pointers(struct moment moment, struct word word, struct agreement *agreement)
{
    PLACES_EACH (place, moment) {
        struct value value;
        if (place->start >= place->end || !sum_of(moment, place, &value))
            continue;
        const struct value *held =
            place->kind == PLACE_MEMORY ? machine_peek(moment.state, value) : &value;
        bool may_be_unset =
            place->is_for_scope && place->kind != PLACE_MEMORY &&
            !variable_of(moment, place)->is_parameter &&
            !(moment.flow->machine.convention->preserved & register_bit(place->base));
        if (!held || !held->symbol || !values_are_related(*held, word.address) || may_be_unset)
            continue;
        const struct type *object = target_in(moment, type_of(moment, place), place->piece_offset);
        hear(agreement,
             target_of_pointee(moment, object, word.address.offset - held->offset, word.stride));
    }
}

/* Takes an index out of the address. */
static struct word without_index(const struct machine *machine, struct value address)
{
    const struct origin *origin = machine_origin(machine, address);
    if (address.scale >= WORD_BYTES)
        return (struct word){{.offset = address.offset}, (uint64_t)address.scale};
    if (origin->kind != ORIGIN_SUM || address.scale != 1)
        return (struct word){address, 0};
    struct value base = origin->left.scale == 1 ? origin->left : origin->right;
    struct value index = origin->left.scale == 1 ? origin->right : origin->left;
    if (base.scale != 1 || index.scale < WORD_BYTES)
        return (struct word){address, 0};
    return (struct word){value_plus(base, (int64_t)address.offset), (uint64_t)index.scale};
}

static struct type *target_at(struct moment moment, struct value address, int loads);

static struct type *declared_target(struct moment moment, struct word word, int loads)
{
    struct agreement agreement = {0};
    hear_pointers(moment, word, &agreement);
    hear(&agreement, target_in_local(moment, word, 0));
    hear(&agreement, target_in_global(moment, word));

    struct origin origin = *machine_origin(&moment.flow->machine, word.address);
    if (!agreement.type && origin.kind == ORIGIN_LOAD && word.address.scale == 1 &&
        loads < LOADS_MAX) {
        const struct type *object = target_at(moment, origin.left, loads + 1);
        /* A pointer to a pointer is mostly one to an array of them. */
        bool is_array = object && object->kind == TYPE_POINTER && !word.stride;
        hear(&agreement, target_of_pointee(moment, object, word.address.offset,
                                           is_array ? WORD_BYTES : word.stride));
    }
    return agreement.is_disputed ? NULL : agreement.type;
}

static struct type *target_at(struct moment moment, struct value address, int loads)
{
    struct type *target = declared_target(moment, (struct word){address, 0}, loads);
    struct word word = without_index(&moment.flow->machine, address);
    /* The second try is for `items[count - 1]`, whose constant part lies before the array. */
    for (int i = 0; i < 2 && word.stride && !target; i++) {
        target = declared_target(moment, word, loads);
        word.address = value_plus(word.address, (int64_t)word.stride);
    }
    return target;
}

struct type *flow_target_at(struct moment moment, struct value address, unsigned choices)
{
    return choices & ONLY_PARAMETERS ? target_in_local(moment, (struct word){address, 0}, choices)
                                     : target_at(moment, address, 0);
}

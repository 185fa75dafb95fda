/* Runs instructions on symbols in place of numbers, to tell which registers and words of memory
 * hold the same value. It follows one path: the caller copies the state where the code branches.
 *
 * Addresses that are made of different symbols are taken to differ. */
#pragma once

#include "base/array.h"
#include "machine/instruction.h"

enum {
    SYMBOL_NONE,     /* for a constant, or one of the module's addresses */
    SYMBOL_FOLLOWED, /* the value that the caller is asking about */
    CELLS_MAX = 24,
};

/* `symbol * scale + offset`. A constant's scale is 0. */
struct value {
    uint32_t symbol;
    int32_t scale;
    uint64_t offset;
};

#define FOLLOWED_VALUE ((struct value){SYMBOL_FOLLOWED, 1, 0})

enum origin_kind {
    ORIGIN_UNKNOWN,
    ORIGIN_LOAD,    /* it was read from the address `left` */
    ORIGIN_SUM,     /* `left + right` */
    ORIGIN_PRODUCT, /* `left * right` */
};

/* Where a symbol came from. The symbols in it are older, so following origins comes to an end. */
struct origin {
    enum origin_kind kind;
    struct value left, right;
};

/* What all the paths of one run share. Set `convention`, and zero the rest. */
struct machine {
    const struct calling_convention *convention;
    ARRAY(struct origin) origins; /* by symbol */
};

/* A word of memory whose value is known. */
struct cell {
    struct value address, value;
};

struct machine_state {
    uint64_t address; /* of the next instruction */
    struct value registers[REGISTER_COUNT];
    struct value cfa; /* the caller sets it, from the rules for unwinding */
    unsigned cell_count;
    struct cell cells[CELLS_MAX];
};

static inline bool value_equals(struct value a, struct value b)
{
    return a.symbol == b.symbol && a.scale == b.scale && a.offset == b.offset;
}

static inline bool value_is_constant(struct value value, uint64_t number)
{
    return value.symbol == SYMBOL_NONE && value.offset == number;
}

static inline bool value_is_followed(struct value value)
{
    return value_equals(value, FOLLOWED_VALUE);
}

static inline struct value value_plus(struct value value, int64_t offset)
{
    value.offset += (uint64_t)offset;
    return value;
}

/* Whether two values are a constant apart. */
static inline bool values_are_related(struct value a, struct value b)
{
    return a.symbol == b.symbol && a.scale == b.scale;
}

void machine_free(struct machine *machine);

/* Makes a state in which nothing is known. */
void machine_start(struct machine *machine, struct machine_state *state, uint64_t address);

struct value machine_unknown(struct machine *machine);
struct value machine_multiply(struct machine *machine, struct value a, struct value b);

static inline const struct origin *machine_origin(const struct machine *machine, struct value value)
{
    return &machine->origins.items[value.symbol];
}

/* The operand's sum, which for memory is its address. */
struct value machine_sum(struct machine *machine, const struct machine_state *state,
                         struct operand operand);
struct value machine_read(struct machine *machine, struct machine_state *state,
                          struct operand operand);

/* The known word at an address, or null. */
const struct value *machine_peek(const struct machine_state *state, struct value address);
void machine_store(struct machine_state *state, struct value address, struct value value);

/* Returns the value that was moved. */
struct value machine_move(struct machine *machine, struct machine_state *state,
                          const struct move *move);
void machine_clobber(struct machine *machine, struct machine_state *state, register_set registers);

/* The registers that hold the followed value. */
register_set machine_holders(const struct machine_state *state);

/* A hash of where that value is, or 0 if nothing is left that it could be computed from. */
uint64_t machine_whereabouts(const struct machine_state *state);

bool machine_is_on_stack(const struct machine *machine, const struct machine_state *state,
                         struct value address);

/* Forgets all that a called function may change. */
void machine_call(struct machine *machine, struct machine_state *state);

/* Runs an instruction as if control then went on to the next. A selection gives an unknown value.
 */
void machine_step(struct machine *machine, struct machine_state *state,
                  const struct instruction *instruction);

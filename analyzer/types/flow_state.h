/* What the parts of result_flow.h share. No other file includes it. */
#pragma once

#include "machine/decoder.h"
#include "machine/machine.h"
#include "symbols/debug_info.h"
#include "symbols/ranges.h"
#include "types/libc_calls.h"
#include "types/result_flow.h"

enum {
    REACHED_TYPES_MAX = 24
};

/* What is true of one path so far. */
enum path_facts {
    PATH_TYPES = (1 << REACHED_TYPES_MAX) - 1, /* a bit for each type that it has reached */
    PATH_RETURNS_IT = PATH_TYPES + 1,
    /* It has not yet stored the pointer outside the stack, nor handed it to another function. */
    PATH_ALONE_HAS_IT = PATH_RETURNS_IT << 1,
};

/* What a followed pointer was found to reach. */
struct reach {
    /* The targets of the typed pointers, each once. */
    struct reached_type {
        struct type *type;
        uint32_t rank; /* lower for the variables of a function than for those inlined into it */
        bool is_out_of_scope; /* by a variable, at code that is not in its scope */
        bool is_doubtful;     /* some path keeps the block without reaching this type */
    } types[REACHED_TYPES_MAX];
    unsigned count;
    uint64_t source; /* the last byte of the call that gave the pointer */
    unsigned facts;  /* of the path that is being followed */
    bool overflows;
    bool is_released;       /* every path frees the block, or never returns */
    bool may_be_kept;       /* some path keeps the block, and does not return it */
    bool is_used;           /* an instruction reads it */
    bool is_returned;       /* on some path */
    bool is_returned_moved; /* on some path, a pointer into its block is returned */
    bool may_be_cut_up;     /* see flow_handling.c */
};

/* A function whose code is followed. Without DWARF it has only its code. */
struct function {
    range_list code;
    const struct function_variables *variables; /* or null */
    range_list places;                          /* to indexes of the variables' places */
    Dwarf_Die die;
    bool may_return_pointer;
    /* The compiler may drop a result that no caller uses, and DWARF does not say so. */
    bool must_return_result;
    struct type *returned; /* what its result points to, or null */
};

/* What a call or a jump leads to. */
struct callee {
    uint64_t address;                   /* 0 if it is not in this module */
    const char *symbol;                 /* or null */
    const struct known_function *known; /* or null */
    enum {
        RETURNS_UNASKED,
        RETURNS_MAYBE,
        RETURNS_NEVER
    } returns;
    struct reach *arguments[ARGUMENTS_MAX]; /* what each reaches in it; null until it is asked */
};

struct result_flow {
    struct symbol_file *file;
    struct type_reader *reader;
    struct debug_info *debug_info; /* or null */
    struct module_code *code;
    struct decoder *decoder; /* if it is null, nothing is followed */
    struct machine machine;
    Dwarf_Die *watched; /* if not null, only this inlined function counts for `may_be_cut_up` */
    struct map function_by_key, callee_by_key;
    ARRAY(struct function *) functions;
    ARRAY(struct callee *) callees;
};

/* flow_functions.c */

/* Never null. It lasts as long as `flow`. */
const struct function *flow_function(struct result_flow *flow, uint64_t address);

/* Null if the target is only known at run time. It sees through the stubs of imported functions. */
struct callee *flow_callee(struct result_flow *flow, struct value target);

/* The symbol that a value was read from the global offset table for, or null. */
const struct import *flow_import(struct result_flow *flow, struct value value);

bool flow_never_returns(struct result_flow *flow, struct callee *callee);

/* Works out the state's CFA from its registers, by the rules for its address. */
void flow_find_cfa(struct result_flow *flow, struct machine_state *state);
void flow_functions_free(struct result_flow *flow);

static inline struct callee *flow_called(struct result_flow *flow, struct machine_state *state,
                                         const struct instruction *call)
{
    return flow_callee(flow, machine_read(&flow->machine, state, call->target));
}

static inline bool has_effect(const struct callee *callee, enum known_effect effect)
{
    return callee && callee->known && callee->known->effect == effect;
}

/* flow_reach.c */

static inline bool is_byte(const struct type *type)
{
    return type->kind == TYPE_SCALAR && type->size == 1;
}

/* These two also note the type in the facts of the path. A null type is ignored. */
void reach_add_entry(struct reach *reach, struct reached_type reached);
void reach_add(struct reach *reach, struct type *type, uint32_t rank);

/* Adds a type that is known apart from the paths, once they have all been followed. */
void reach_add_declared(struct reach *reach, struct type *type, bool is_doubtful);
void reach_remove(struct reach *reach, unsigned index);
void reach_prefer_scopes(struct reach *reach);

/* flow_places.c */

/* A place in a function, with what the registers and the memory hold there. */
struct moment {
    struct result_flow *flow;
    const struct function *function;
    const struct machine_state *state;
};

enum variable_choice {
    /* The instruction before this one in the code has just run. */
    AFTER_PREVIOUS = 1,
    ONLY_PARAMETERS = 2,
    USES_POINTER = 4, /* this instruction reads it */
};

/* Adds the types of the variables that hold the followed pointer before `instruction` runs. */
void flow_add_variables(struct moment moment, const struct instruction *instruction,
                        unsigned choices, struct reach *reach);

/* Whether the variables that hold the followed pointer in a preserved register all end with this
 * call. DWARF would keep them if the code after the call were its sequel. */
bool flow_variables_end(struct moment moment, const struct instruction *call);

/* What the word at an address is declared to point to, or null. */
struct type *flow_target_at(struct moment moment, struct value address, unsigned choices);

/* flow_handling.c */

/* Whether an instruction, or a call, that is about to run may cut up the followed block. */
bool flow_may_cut_up(struct moment moment, const struct instruction *instruction);
bool flow_callee_may_cut_up(struct moment moment, const struct callee *callee);

/* flow_paths.c */

/* Follows every path from a state, as far as a budget allows. */
struct reach flow_follow(struct moment start);

/* flow_sizes.c */

/* Whether a call, which is about to be made, asks for a number of elements of this size. */
bool flow_is_counted(struct moment call, struct callee *callee, uint64_t element_size);

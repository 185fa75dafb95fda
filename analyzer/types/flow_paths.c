/* Follows a pointer along the paths of one function, and into the parameters of those it calls.
 *
 * A path that cannot be taken would give wrong types, since its registers mean something else. So
 * a path ends where the pointer is null or freed, and at a call that does not return. */
#include "format/hash.h"
#include "types/flow_state.h"

enum {
    RESULT_INSTRUCTIONS_MAX = 800,
    ARGUMENT_INSTRUCTIONS_MAX = 100,
    CALLS_DEEP_MAX = 2,
    VISITS_MAX = 3, /* of one instruction, each with the pointer in other places */
    LAST_RANK = INT32_MAX,
};

struct path {
    struct machine_state state;
    const struct function *function;
    bool has_jumped;
    bool is_watched; /* what its instruction does counts for `may_be_cut_up` */
    bool has_left;   /* the watched function */
};

struct search {
    struct result_flow *flow;
    /* Inside a callee it is above 0, and only the parameters count. The rest of a function that
     * takes `void *` may be for other types, which it tells apart by another argument. */
    int depth;
    unsigned budget;
    struct reach reach;
    ARRAY(struct path) waiting;
    struct map visits;
};

static struct reach follow(struct moment start, int depth);

static struct moment moment_of(const struct search *search, const struct path *path)
{
    return (struct moment){search->flow, path->function, &path->state};
}

static unsigned choices_of(const struct search *search)
{
    return search->depth ? ONLY_PARAMETERS : 0;
}

static register_set holders_of_pointer(const struct machine_state *state)
{
    register_set holders = 0;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        holders |= (register_set)value_is_followed(state->registers[i]) << i;
    return holders;
}

/* A hash of where the pointer is, or 0 if nothing is left that it could be computed from. */
static uint64_t whereabouts(const struct machine_state *state)
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < GENERAL_REGISTERS; i++)
        if (state->registers[i].symbol == SYMBOL_FOLLOWED)
            hash += hash_number(2 * i + 1 + !state->registers[i].offset);
    for (unsigned i = 0; i < state->cell_count; i++)
        if (state->cells[i].value.symbol == SYMBOL_FOLLOWED)
            hash += hash_number(~state->cells[i].address.offset);
    return hash;
}

static bool is_worth_visiting(struct search *search, const struct machine_state *state)
{
    uint64_t where = whereabouts(state);
    if (!where || !search->budget || (*map_slot(&search->visits, where + state->address))++ ||
        (*map_slot(&search->visits, state->address))++ >= VISITS_MAX)
        return false;
    search->budget--;
    return true;
}

static void note_return(struct search *search, const struct path *path)
{
    const struct machine *machine = &search->flow->machine;
    struct value result = path->state.registers[machine->convention->result];
    const struct origin *origin = machine_origin(machine, result);
    if (!path->function->may_return_pointer)
        return;
    if (value_is_followed(result))
        search->reach.is_returned = true;
    else if (result.symbol == SYMBOL_FOLLOWED ||
             (origin->kind == ORIGIN_SUM &&
              (origin->left.symbol == SYMBOL_FOLLOWED || origin->right.symbol == SYMBOL_FOLLOWED)))
        search->reach.is_returned_moved = true;
}

/* What an argument reaches in a function of this module. Null if that is not looked into. */
static const struct reach *reach_in_callee(struct search *search, struct callee *callee,
                                           unsigned argument)
{
    struct result_flow *flow = search->flow;
    if (callee->arguments[argument] || search->depth == CALLS_DEEP_MAX)
        return callee->arguments[argument];
    /* It stays empty meanwhile, for a function that calls itself. */
    struct reach *reach = callee->arguments[argument] = allocate(1, sizeof *reach);
    struct machine_state state;
    machine_start(&flow->machine, &state, callee->address);
    const struct calling_convention *convention = flow->machine.convention;
    state.cfa = value_plus(state.registers[convention->stack_pointer], convention->call_pushes);
    state.registers[convention->arguments[argument]] = FOLLOWED_VALUE;
    *reach = follow((struct moment){flow, flow_function(flow, callee->address), &state},
                    search->depth + 1);
    return reach;
}

/* Returns whether the callee may return the pointer. */
static bool pass_argument(struct search *search, struct callee *callee, unsigned argument)
{
    if (callee->known || !callee->address) {
        search->reach.is_used |= argument == 0 && has_effect(callee, EFFECT_RETURNS_FIRST);
        return argument == 0 && has_effect(callee, EFFECT_RETURNS_FIRST);
    }
    const struct reach *inner = reach_in_callee(search, callee, argument);
    /* A caller need not set an argument that is never read, so the pointer may be a leftover. */
    if (!inner || !inner->is_used)
        return inner && inner->is_returned;
    search->reach.is_used = true;
    for (unsigned i = 0; i < inner->count && !search->depth; i++)
        reach_add(&search->reach, inner->types[i].type, LAST_RANK);
    return inner->is_returned && !inner->is_returned_moved;
}

/* False if the path ends there. `callee` may be null. */
static bool make_call(struct search *search, struct path *path, struct callee *callee)
{
    struct machine *machine = &search->flow->machine;
    const struct calling_convention *convention = machine->convention;
    bool comes_back = false;
    search->reach.may_be_cut_up |=
        path->is_watched && flow_callee_may_cut_up(moment_of(search, path), callee);
    for (unsigned i = 0; callee && i < convention->argument_count; i++) {
        if (!value_is_followed(path->state.registers[convention->arguments[i]]))
            continue;
        if (i == 0 && has_effect(callee, EFFECT_FREES_FIRST))
            return false;
        comes_back |= pass_argument(search, callee, i);
    }
    machine_call(machine, &path->state);
    if (comes_back)
        path->state.registers[convention->result] = FOLLOWED_VALUE;
    return whereabouts(&path->state) && !flow_never_returns(search->flow, callee);
}

/* False if the path ends there. */
static bool jump(struct search *search, struct path *path, struct operand operand)
{
    struct result_flow *flow = search->flow;
    struct value target = machine_read(&flow->machine, &path->state, operand);
    bool is_inside = !target.symbol && ranges_find(&path->function->code, target.offset);
    bool has_dwarf = path->function->variables;
    struct callee *callee = is_inside && has_dwarf ? NULL : flow_callee(flow, target);
    path->state.address = target.offset;
    path->has_jumped = true;
    if (!callee)
        return is_inside;
    /* Only DWARF tells a tail call from a jump to a function's cold part. Without it, the code
     * that is jumped to returns for both. */
    if (!has_dwarf && callee->address == target.offset && !callee->known) {
        const struct function *other = flow_function(flow, target.offset);
        if (!other->variables) {
            path->function = other;
            return true;
        }
    }
    if (make_call(search, path, callee))
        note_return(search, path);
    return false;
}

static void make_move(struct search *search, struct path *path, const struct move *move)
{
    struct machine *machine = &search->flow->machine;
    /* The place is looked up first: the store may change a variable that describes it. */
    if (move->to.is_memory && move->to.size == WORD_BYTES && path->function->variables &&
        !move->from.is_memory && !move->multiplies &&
        value_is_followed(machine_read(machine, &path->state, move->from))) {
        struct value address = machine_sum(machine, &path->state, move->to);
        reach_add(&search->reach,
                  flow_target_at(moment_of(search, path), address, choices_of(search)), LAST_RANK);
    }
    machine_move(machine, &path->state, move);
}

/* Takes the side on which the condition holds, or the other. False if the path ends there. */
static bool take_side(struct search *search, struct path *path,
                      const struct instruction *instruction, bool holds)
{
    if (instruction->control == CONTROL_BRANCH && holds)
        return jump(search, path, instruction->target);
    if (instruction->control == CONTROL_SELECT)
        make_move(search, path, &instruction->moves[!holds]);
    path->state.address += instruction->size;
    return true;
}

static bool decide(struct search *search, struct path *path, const struct instruction *instruction)
{
    /* Where the pointer is null, compilers use its register for any other null pointer. */
    if (instruction->condition != IF_OTHER &&
        holders_of_pointer(&path->state) & register_bit(instruction->tested))
        return take_side(search, path, instruction, instruction->condition == IF_NOT_ZERO);
    struct path other = *path;
    if (take_side(search, &other, instruction, true))
        array_push(&search->waiting, other);
    return take_side(search, path, instruction, false);
}

/* False if the path ends there. */
static bool run(struct search *search, struct path *path, const struct instruction *instruction)
{
    struct result_flow *flow = search->flow;
    switch (instruction->control) {
    case CONTROL_NEXT:
        for (unsigned i = 0; i < instruction->move_count; i++)
            make_move(search, path, &instruction->moves[i]);
        machine_clobber(&flow->machine, &path->state, instruction->clobbers);
        break;
    case CONTROL_CALL: {
        struct callee *callee = flow_called(flow, &path->state, instruction);
        bool is_last =
            !(callee && callee->known) && flow_variables_end(moment_of(search, path), instruction);
        if (!make_call(search, path, callee) || is_last)
            return false;
        break;
    }
    case CONTROL_SELECT:
    case CONTROL_BRANCH:
        return decide(search, path, instruction);
    case CONTROL_JUMP:
        return jump(search, path, instruction->target);
    case CONTROL_RETURN:
        note_return(search, path);
        return false;
    default:
        return false;
    }
    path->state.address += instruction->size;
    return true;
}

/* The compiler mixes an inlined function's instructions with its caller's. So a path has left it
 * only at the caller's next jump or call; if it comes back, that is for another block. */
static void watch(struct search *search, struct path *path, const struct instruction *instruction)
{
    Dwarf_Die *inlined = search->flow->watched;
    path->is_watched = !search->depth && !path->has_left &&
                       (!inlined || dwarf_haspc(inlined, instruction->address) != 0);
    path->has_left |= !path->is_watched && instruction->control != CONTROL_NEXT &&
                      instruction->control != CONTROL_SELECT;
    search->reach.may_be_cut_up |=
        path->is_watched && flow_may_cut_up(moment_of(search, path), instruction);
}

static void follow_path(struct search *search, struct path *path)
{
    struct instruction instruction;
    do {
        if (!ranges_find(&path->function->code, path->state.address) ||
            !is_worth_visiting(search, &path->state) ||
            !decoder_read(search->flow->decoder, path->state.address, &instruction))
            return;
        flow_add_variables(moment_of(search, path), &instruction,
                           choices_of(search) | (path->has_jumped ? 0 : AFTER_PREVIOUS),
                           &search->reach);
        search->reach.is_used |= (instruction.reads & holders_of_pointer(&path->state)) != 0;
        watch(search, path, &instruction);
        path->has_jumped = false;
    } while (run(search, path, &instruction));
}

static struct reach follow(struct moment start, int depth)
{
    struct search search = {start.flow, depth,
                            .budget = depth ? ARGUMENT_INSTRUCTIONS_MAX : RESULT_INSTRUCTIONS_MAX};
    array_push(&search.waiting, {*start.state, start.function, .has_jumped = false});
    /* The oldest branch first: what is near the call says the most. */
    for (size_t i = 0; i < search.waiting.count; i++) {
        struct path path = search.waiting.items[i];
        follow_path(&search, &path);
    }
    array_free(&search.waiting);
    map_free(&search.visits);
    return search.reach;
}

struct reach flow_follow(struct moment start)
{
    return follow(start, 0);
}

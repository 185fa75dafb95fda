/* Follows a pointer along the paths of one function, and into the parameters of those it calls.
 *
 * A path that cannot be taken would give wrong types, since its registers mean something else. So
 * a path ends where the pointer is null or freed, and at a call that does not return.
 *
 * A branch may decide a block's type, in the source or because the compiler merged two calls. So a
 * type is certain only if every path that keeps the block reaches it. */
#include "types/flow_search.h"

enum {
    RESULT_INSTRUCTIONS_MAX = 800,
    ARGUMENT_INSTRUCTIONS_MAX = 100,
    VISITS_MAX = 3, /* of one instruction, each with the pointer in other places */
};

static unsigned choices_of(const struct search *search)
{
    return search->depth ? ONLY_PARAMETERS : 0;
}

/* Ends a path on which the block lives on. */
static void leave(struct search *search)
{
    search->is_left_alive = true;
    /* One that merely loses the block is mostly for a null result, by a test that is not known. */
    if (!(search->reach.facts & PATH_ALONE_HAS_IT))
        search->common_facts &= search->reach.facts;
}

/* Ends a path whose sequel is unknown. */
static void give_up(struct search *search)
{
    share_pointer(search);
    leave(search);
}

static bool is_worth_visiting(struct search *search, const struct machine_state *state)
{
    enum {
        VISITED = PATH_ALONE_HAS_IT << 1,
        VISITED_AGAIN = VISITED << 1,
    };
    uint64_t where = machine_whereabouts(state);
    if (!where) {
        leave(search);
        return false;
    }
    /* Paths that may only lose the block are kept apart, since what they miss does not count. */
    uint64_t place = 2 * state->address + !!(search->reach.facts & PATH_ALONE_HAS_IT);
    /* A path that joins another goes on if it knows less, which it cannot do often. So does the
     * first to join before any type is reached: it may have chosen another place for the pointer.
     */
    uint32_t *before = map_slot(&search->facts_by_visit, where + place);
    bool knows_less = *before & ~search->reach.facts & (VISITED - 1);
    bool may_differ =
        !search->depth && !(search->reach.facts & PATH_TYPES) && !(*before & VISITED_AGAIN);
    if (*before && !knows_less && !may_differ)
        return false;
    if (!search->budget || (!*before && (*map_slot(&search->visits, place))++ >= VISITS_MAX)) {
        give_up(search);
        return false;
    }
    if (*before)
        search->reach.facts &= *before;
    *before = search->reach.facts | VISITED | (*before ? VISITED_AGAIN : 0);
    search->budget--;
    return true;
}

static void note_return(struct search *search, const struct path *path)
{
    const struct machine *machine = &search->flow->machine;
    struct value result = path->state.registers[machine->convention->result];
    const struct origin *origin = machine_origin(machine, result);
    bool is_inside = result.symbol == SYMBOL_FOLLOWED ||
                     (origin->kind == ORIGIN_SUM && (origin->left.symbol == SYMBOL_FOLLOWED ||
                                                     origin->right.symbol == SYMBOL_FOLLOWED));
    if (is_inside && path->function->may_return_pointer) {
        search->reach.is_returned |= value_is_followed(result);
        search->reach.is_returned_moved |= !value_is_followed(result);
        search->reach.facts |= PATH_RETURNS_IT;
        share_pointer(search);
    }
    leave(search);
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
    if (!callee && !is_inside)
        give_up(search);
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
    if (flow_make_call(search, path, callee) != IS_RELEASED)
        note_return(search, path);
    return false;
}

static void make_move(struct search *search, struct path *path, const struct move *move)
{
    struct machine *machine = &search->flow->machine;
    /* The place is looked up first: the store may change a variable that describes it. */
    if (move->to.is_memory && move->to.size == WORD_BYTES && !move->from.is_memory &&
        !move->multiplies && value_is_followed(machine_read(machine, &path->state, move->from))) {
        struct value address = machine_sum(machine, &path->state, move->to);
        if (!machine_is_on_stack(machine, &path->state, address))
            share_pointer(search);
        if (path->function->variables)
            reach_add(&search->reach,
                      flow_target_at(moment_of(search, path), address, choices_of(search)),
                      LAST_RANK);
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
        machine_holders(&path->state) & register_bit(instruction->tested))
        return take_side(search, path, instruction, instruction->condition == IF_NOT_ZERO);
    struct path other = *path;
    unsigned facts = search->reach.facts;
    if (take_side(search, &other, instruction, true)) {
        other.facts = search->reach.facts;
        array_push(&search->waiting, other);
    }
    search->reach.facts = facts;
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
        enum outcome outcome = flow_make_call(search, path, callee);
        if (outcome == IS_RELEASED)
            return false;
        /* In `p = check(p)` the variable only moves to the result. */
        if (is_last && outcome == STAYS) {
            leave(search);
            return false;
        }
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
        if (!is_worth_visiting(search, &path->state))
            return;
        if (!ranges_find(&path->function->code, path->state.address) ||
            !decoder_read(search->flow->decoder, path->state.address, &instruction)) {
            leave(search);
            return;
        }
        bool uses = instruction.reads & machine_holders(&path->state);
        flow_add_variables(moment_of(search, path), &instruction,
                           choices_of(search) | (path->has_jumped ? 0 : AFTER_PREVIOUS) |
                               (uses ? USES_POINTER : 0),
                           &search->reach);
        search->reach.is_used |= uses;
        watch(search, path, &instruction);
        path->has_jumped = false;
    } while (run(search, path, &instruction));
}

struct reach flow_search(struct moment start, int depth)
{
    struct search search = {start.flow, depth,
                            .budget = depth ? ARGUMENT_INSTRUCTIONS_MAX : RESULT_INSTRUCTIONS_MAX,
                            .reach.source = start.state->address - 1, .common_facts = ~0U};
    array_push(&search.waiting, {*start.state, start.function, .facts = PATH_ALONE_HAS_IT});
    /* The oldest branch first: what is near the call says the most. */
    for (size_t i = 0; i < search.waiting.count; i++) {
        struct path path = search.waiting.items[i];
        search.reach.facts = path.facts;
        follow_path(&search, &path);
    }
    for (unsigned i = 0; i < search.reach.count; i++)
        search.reach.types[i].is_doubtful = !(search.common_facts >> i & 1);
    reach_prefer_scopes(&search.reach);
    search.reach.may_be_kept = !(search.common_facts & PATH_RETURNS_IT);
    search.reach.is_released = !search.is_left_alive;
    array_free(&search.waiting);
    map_free(&search.visits);
    map_free(&search.facts_by_visit);
    return search.reach;
}

struct reach flow_follow(struct moment start)
{
    return flow_search(start, 0);
}

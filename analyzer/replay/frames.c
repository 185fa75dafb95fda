#include "replay/frames.h"

#include "format/hash.h"

enum {
    WORD = sizeof(uint64_t),
    /* These bound the work for one pointer: how many registers with its value are looked at, and
     * how many variables. A real function's variables come before those of inlined ones. */
    REGISTERS_MAX = 8,
    CLAIMS_MAX = 32,
};

struct stopped_frame {
    uint32_t tid;
    uint64_t module_key, address;
    uint64_t bases[LOCAL_IN_REGISTER]; /* by local_base; 0 if unknown */
};

struct frame_start {
    uint64_t address;
    uint32_t frame;
};

/* A register of a frame that holds a pointer. */
struct register_use {
    uint32_t frame, number;
    uint32_t earlier; /* at the same place: its index plus one */
};

struct function {
    const char *name;
    enum code_role role;
};

/* What is the same for all frames at one instruction. */
struct frame_code {
    bool is_known;
    local_list locals;
    ARRAY(struct function) functions; /* by a local's depth */
    size_t main_depth;                /* of the outermost of those that are most the user's own */
};

void frames_free(struct frames *frames)
{
    ARRAY_EACH (code, &frames->codes)
        array_free(&code->functions);
    array_free(&frames->frames);
    array_free(&frames->starts);
    array_free(&frames->registers);
    array_free(&frames->codes);
    map_free(&frames->register_by_slot);
    map_free(&frames->register_by_value);
    map_free(&frames->code_by_address);
}

static uint64_t place_key(uint32_t tid, uint64_t slot_or_value)
{
    return hash_number(tid) + slot_or_value;
}

void frames_add(struct frames *frames, const struct note *note)
{
    if (frames->starts_sorted) /* Only a damaged trace has frames after pointers. */
        return;
    const uint64_t *n = note->numbers, sp = n[FRAME_SP];
    uint32_t tid = n[FRAME_TID], index = frames->frames.count;
    array_push(&frames->frames,
               {tid, n[FRAME_MODULE], n[FRAME_ADDRESS],
                .bases = {[LOCAL_AT_CFA] = sp + n[FRAME_SIZE],
                          [LOCAL_AT_SP] = sp,
                          [LOCAL_AT_BP] = n[FRAME_BP] ? sp + n[FRAME_BP] - 1 : 0}});
    array_push(&frames->starts, {sp - n[FRAME_RED_ZONE], index});
    for (struct entry_bytes bytes = entry_bytes_of(note); bytes.at < bytes.end;) {
        uint64_t which = entry_take_number(&bytes), where = entry_take_number(&bytes);
        uint32_t *last =
            which & 1 ? map_slot(&frames->register_by_slot, place_key(tid, sp + unzigzag(where)))
                      : map_slot(&frames->register_by_value, place_key(tid, where));
        array_push(&frames->registers, {index, which >> 1, *last});
        *last = frames->registers.count;
    }
}

static const struct frame_code *code_of(struct frames *frames, const struct stopped_frame *frame)
{
    struct frame_code *code = array_keyed(&frames->codes, &frames->code_by_address,
                                          hash_number(frame->module_key) + frame->address);
    if (code->is_known)
        return code;
    struct stacks *stacks = &frames->run->stacks;
    uint32_t index = stacks_frame(stacks, frame->module_key, frame->address);
    const struct frame *named = &stacks->frames.items[index];
    for (size_t depth = 0; depth < named->location_count; depth++) {
        uint32_t inner = named->location_count - 1 - depth;
        array_push(&code->functions, {frame_function(stacks, named, inner).location.function,
                                      frame_role(stacks, named, inner)});
        if (array_last(&code->functions)->role > code->functions.items[code->main_depth].role)
            code->main_depth = depth;
    }
    code->locals =
        root_evidence_locals(&frames->run->root_evidence, frame->module_key, frame->address);
    code->is_known = true;
    return code;
}

/* The variable of a library's function that was inlined into the user's keeps only its type: its
 * name, such as `__p`, would say nothing. `local` may be null. */
static void add_claim(claim_list *claims, const struct frame_code *code, uint32_t frame,
                      const struct local *local, uint64_t offset)
{
    if (!code->functions.count || claims->count == CLAIMS_MAX)
        return;
    const struct function *function = &code->functions.items[code->main_depth];
    bool keeps_name = local && local->depth < code->functions.count &&
                      code->functions.items[local->depth].role == function->role;
    function = keeps_name ? &code->functions.items[local->depth] : function;
    if (function->name)
        array_push(claims, {function->name, function->role, keeps_name ? local->name : NULL, local,
                            local ? local->piece_offset + offset : 0, frame});
}

static void claim_for_registers(struct frames *frames, uint32_t number, claim_list *claims)
{
    for (int i = 0; number && i < REGISTERS_MAX && claims->count < CLAIMS_MAX; i++) {
        struct register_use use = frames->registers.items[number - 1];
        const struct frame_code *code = code_of(frames, &frames->frames.items[use.frame]);
        add_claim(claims, code, use.frame, NULL, 0);
        ARRAY_EACH (local, &code->locals)
            if (local->base == LOCAL_IN_REGISTER + (uint64_t)use.number && local->size >= WORD)
                add_claim(claims, code, use.frame, local, 0);
        number = use.earlier;
    }
}

static void claim_for_memory(struct frames *frames, uint32_t index, uint64_t address,
                             claim_list *claims)
{
    const struct stopped_frame *frame = &frames->frames.items[index];
    const struct frame_code *code = code_of(frames, frame);
    ARRAY_EACH (local, &code->locals) {
        uint64_t base = local->base < LOCAL_IN_REGISTER ? frame->bases[local->base] : 0;
        uint64_t offset = address - base - local->offset;
        if (base && local->size >= WORD && offset <= local->size - WORD)
            add_claim(claims, code, index, local, offset);
    }
}

static int by_address(const void *first, const void *second)
{
    const struct frame_start *a = first, *b = second;
    return COMPARE(a->address, b->address) ?: COMPARE(a->frame, b->frame);
}

void frames_claim_stack(struct frames *frames, uint32_t tid, uint64_t address, claim_list *claims)
{
    uint32_t saved = map_get(&frames->register_by_slot, place_key(tid, address));
    if (saved) {
        claim_for_registers(frames, saved, claims);
        return;
    }
    if (!frames->starts_sorted)
        array_sort(&frames->starts, by_address);
    frames->starts_sorted = true;
    const struct frame_start *start = array_last_at_most(&frames->starts, address, address);
    const struct stopped_frame *frame = start ? &frames->frames.items[start->frame] : NULL;
    if (!frame || frame->tid != tid || address >= frame->bases[LOCAL_AT_CFA])
        return;
    add_claim(claims, code_of(frames, frame), start->frame, NULL, 0);
    claim_for_memory(frames, start->frame, address, claims);
    /* The arguments that did not fit in registers lie in the caller's frame. */
    if (start->frame && frame[-1].tid == tid)
        claim_for_memory(frames, start->frame - 1, address, claims);
}

void frames_claim_register(struct frames *frames, uint32_t tid, uint64_t value, claim_list *claims)
{
    claim_for_registers(frames, map_get(&frames->register_by_value, place_key(tid, value)), claims);
}

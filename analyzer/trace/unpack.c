#include "trace/unpack.h"

void jumps_take(struct jumps *jumps, const struct note *entry)
{
    jumps->number = entry->numbers[0];
    jumps->bytes.count = 0;
    array_append(&jumps->bytes, entry->bytes, entry->size);
}

void jumps_free(struct jumps *jumps)
{
    array_free(&jumps->bytes);
}

static void await_stamp(struct unpacking *unpacking)
{
    struct entry_bytes *stamps = &unpacking->stamps;
    unpacking->records_until_stamp =
        stamps->at < stamps->end ? entry_take_number(stamps) : UINT64_MAX;
}

void unpack_start(struct unpacking *unpacking, const struct note *entry, const struct jumps *jumps)
{
    const uint64_t *n = entry->numbers;
    *unpacking = (struct unpacking){.image = n[PACKED_IMAGE],
                                    .lane = n[PACKED_LANE],
                                    .state = {n[PACKED_STAMP], .ordinal = n[PACKED_ORDINAL]},
                                    .stamps = entry_bytes_of(entry)};
    unpacking->cursor = unpacking->stamps.at;
    /* With no room for a record, all are read as records, so that the damage shows. */
    unpacking->end = unpacking->stamps.at =
        unpacking->stamps.end - (n[PACKED_STAMP_BYTES] < entry->size ? n[PACKED_STAMP_BYTES] : 0);
    await_stamp(unpacking);
    if (jumps->number == n[PACKED_JUMPS_NUMBER] && n[PACKED_JUMPS_OFFSET] < jumps->bytes.count)
        unpacking->jumps = (struct entry_bytes){jumps->bytes.items + n[PACKED_JUMPS_OFFSET],
                                                jumps->bytes.items + jumps->bytes.count};
}

static uint64_t read_ordinal(struct unpacking *unpacking, const uint8_t **in, uint8_t form)
{
    struct packed_state *state = &unpacking->state;
    uint64_t number = varint_get(in);
    switch (form) {
    case PACKED_NEWEST:
        return state->ordinal - number;
    case PACKED_IN_SERIES:
        return state->series[number % PACKED_SIZE_SLOTS] += unzigzag(varint_get(in));
    case PACKED_BACK:
        return state->left[number % PACKED_PLACES] + unzigzag(number / PACKED_PLACES);
    case PACKED_JUMP:
        unpacking->lacks_jump = unpacking->jumps.at == unpacking->jumps.end;
        return unpacking->lacks_jump
                   ? 0
                   : state->ordinal - entry_take_number(&unpacking->jumps) + number;
    default:
        return state->nearby + unzigzag(number);
    }
}

static uint64_t read_block(struct unpacking *unpacking, const uint8_t **in, uint8_t tag,
                           bool allocates)
{
    struct packed_state *state = &unpacking->state;
    uint8_t how = tag & PACKED_HOW;
    if (how == PACKED_NOTHING)
        return 0;
    if (how == PACKED_ADDRESS)
        return state->address += unzigzag(varint_get(in));
    if (allocates && how == PACKED_NEWEST)
        return packed_address(++state->ordinal);
    packed_move_to(state, read_ordinal(unpacking, in, allocates ? how : tag & PACKED_FORM));
    return packed_address(state->nearby);
}

bool unpack_next(struct unpacking *unpacking, struct event *event, struct note *note)
{
    struct packed_state *state = &unpacking->state;
    struct record *record = &event->record;
    const uint8_t *in = unpacking->cursor;
    uint8_t tag = *in++;
    if (tag == PACKED_SWITCH) {
        unpacking->image = varint_get(&in);
        unpacking->lane = varint_get(&in);
        if (in >= unpacking->end)
            return false;
        tag = *in++;
    }
    record->kind = tag & TAG_KIND;
    if (tag & TAG_STAMPED)
        state->stamp += unzigzag(varint_get(&in));
    if (!unpacking->records_until_stamp--) {
        state->stamp += unzigzag(entry_take_number(&unpacking->stamps));
        await_stamp(unpacking);
    }
    event->stamp = state->stamp;
    bool allocates = record->kind == RECORD_ALLOC || record->kind == RECORD_RESIZED;
    if (record->kind <= RECORD_RESIZED)
        record->address = read_block(unpacking, &in, tag, allocates);
    if (allocates) {
        record->stack = state->stack = tag & PACKED_NEW_STACK ? varint_get(&in) : state->stack;
        uint64_t *size = &state->sizes[state->stack % PACKED_SIZE_SLOTS];
        record->size = *size = tag & PACKED_NEW_SIZE ? varint_get(&in) : *size;
        record->slack = (tag & PACKED_HOW) == PACKED_ADDRESS ? varint_get(&in) : 0;
    }
    unpacking->cursor = in;
    return record->kind == RECORD_NOTE
               ? note_get(&unpacking->cursor, unpacking->end, note)
               : record->kind && in <= unpacking->end && !unpacking->lacks_jump;
}

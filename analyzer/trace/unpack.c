#include "trace/unpack.h"

void unpack_start(struct unpacking *unpacking, const struct note *entry)
{
    const uint64_t *n = entry->numbers;
    *unpacking = (struct unpacking){.image = n[0], .lane = n[1], .state = {n[2], .ordinal = n[3]}};
    unpacking->cursor = entry->bytes;
    unpacking->end = unpacking->cursor + entry->size;
}

static uint64_t read_block(struct packed_state *state, const uint8_t **in, uint8_t tag,
                           bool allocates)
{
    switch (tag & PACKED_HOW) {
    case PACKED_NEWEST:
        return packed_address(allocates ? ++state->ordinal
                                        : (state->nearby = state->ordinal - varint_get(in)));
    case PACKED_NEARBY:
        if (!allocates && tag & PACKED_IN_SERIES) {
            uint64_t *series = &state->series[varint_get(in) % PACKED_SIZE_SLOTS];
            return packed_address(state->nearby = *series += unzigzag(varint_get(in)));
        }
        return packed_address(state->nearby += unzigzag(varint_get(in)));
    case PACKED_ADDRESS:
        return state->address += unzigzag(varint_get(in));
    default:
        return 0;
    }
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
    event->stamp = state->stamp;
    bool allocates = record->kind == RECORD_ALLOC || record->kind == RECORD_RESIZED;
    if (record->kind <= RECORD_RESIZED)
        record->address = read_block(state, &in, tag, allocates);
    if (allocates) {
        record->stack = state->stack = tag & PACKED_NEW_STACK ? varint_get(&in) : state->stack;
        uint64_t *size = &state->sizes[state->stack % PACKED_SIZE_SLOTS];
        record->size = *size = tag & PACKED_NEW_SIZE ? varint_get(&in) : *size;
        record->slack = (tag & PACKED_HOW) == PACKED_ADDRESS ? varint_get(&in) : 0;
    }
    unpacking->cursor = in;
    return record->kind == RECORD_NOTE ? note_get(&unpacking->cursor, unpacking->end, note)
                                       : record->kind && in <= unpacking->end;
}

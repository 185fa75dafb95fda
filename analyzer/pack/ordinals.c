#include "pack/ordinals.h"

#include "format/hash.h"

enum {
    SHORT_NUMBER = 256
};

static void put(struct ordinal_writer *writer, uint8_t form, uint64_t number, uint64_t ordinal)
{
    *writer->tag |= form;
    writer->cursor = varint_put(writer->cursor, number);
    packed_move_to(writer->state, ordinal);
}

static uint64_t step_between(uint64_t from, uint64_t to)
{
    return zigzag((int64_t)(to - from));
}

void ordinal_put_step(struct ordinal_writer *writer, uint64_t ordinal)
{
    put(writer, PACKED_NEARBY, step_between(writer->state->nearby, ordinal), ordinal);
}

bool ordinal_put_near(struct ordinal_writer *writer, uint64_t ordinal)
{
    const struct packed_state *state = writer->state;
    uint64_t age = state->ordinal - ordinal, step = step_between(state->nearby, ordinal);
    bool by_age = age < PACKED_NEAR || age <= step;
    uint64_t number = by_age ? age : step;
    size_t place = number < PACKED_NEAR ? PACKED_PLACES : packed_place_near(state, ordinal);
    if (place < PACKED_PLACES)
        put(writer, PACKED_BACK, step_between(state->left[place], ordinal) * PACKED_PLACES + place,
            ordinal);
    else if (number < SHORT_NUMBER)
        put(writer, by_age ? PACKED_NEWEST : PACKED_NEARBY, number, ordinal);
    else
        return false;
    return true;
}

/* Also remembers it. */
static bool is_recent(uint64_t *steps, uint64_t step)
{
    uint64_t *slot = &steps[hash_number(step) >> (64 - RECENT_STEP_BITS)];
    bool found = *slot == step;
    *slot = step;
    return found;
}

/* A step repeats when a program walks objects of one shape, and a step among one stack's blocks
 * when it walks an array of them. What is left is an order like that of a hash table. Ages repeat
 * then, if the program has built and walked such a table before. */
void ordinal_put_far(struct ordinal_writer *writer, uint64_t ordinal, uint32_t series,
                     uint64_t cluster)
{
    struct packed_state *state = writer->state;
    uint64_t *last = &writer->recent->last_in_series[series];
    uint64_t in_series = step_between(*last, ordinal);
    *last = ordinal;
    bool step_repeats = is_recent(writer->recent->plain, step_between(state->nearby, cluster));
    bool series_repeats =
        is_recent(writer->recent->in_series, in_series * PACKED_SIZE_SLOTS + series);
    if (in_series < PACKED_NEAR || (series_repeats && !step_repeats)) {
        writer->cursor = varint_put(writer->cursor, series);
        put(writer, PACKED_IN_SERIES, step_between(state->series[series], ordinal), ordinal);
        state->series[series] = ordinal;
    } else if (step_repeats) {
        ordinal_put_step(writer, ordinal);
    } else {
        entry_add_number(writer->jumps, state->ordinal - cluster);
        put(writer, PACKED_JUMP, ordinal - cluster, ordinal);
    }
}

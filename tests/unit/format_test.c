/* Varints, notes and records come back as they were written. */
#include <string.h>

#include "base/memory.h"
#include "format/record.h"
#include "unit.h"

static void check_varint(uint64_t value)
{
    size_t size = 1;
    while (size < VARINT_MAX && value >> 7 * size)
        size++;
    uint8_t bytes[VARINT_MAX], short_bytes[VARINT_MAX];
    ck_assert_uint_eq(varint_put(bytes, value) - bytes, size);
    ck_assert_uint_eq(varint_put_short(short_bytes, value) - short_bytes, size);
    ck_assert_mem_eq(short_bytes, bytes, size);
    /* What follows a number is no part of it. */
    memset(bytes + size, 0xff, sizeof bytes - size);
    const uint8_t *cursor = bytes;
    ck_assert_uint_eq(varint_get(&cursor), value);
    ck_assert_uint_eq(cursor - bytes, size);
    ck_assert_uint_eq(zigzag(unzigzag(value)), value);
}

START_TEST(varints_round_trip_in_the_fewest_bytes)
{
    for (unsigned bit = 0; bit < 64; bit++) {
        check_varint((uint64_t)1 << bit);
        check_varint(UINT64_MAX >> bit);
    }
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++)
        check_varint(unit_random_number(&seed));
}

START_TEST(zigzag_alternates_signs)
{
    ck_assert_uint_eq(zigzag(0), 0);
    ck_assert_uint_eq(zigzag(-1), 1);
    ck_assert_uint_eq(zigzag(1), 2);
    ck_assert_uint_eq(zigzag(INT64_MAX), UINT64_MAX - 1);
    ck_assert_uint_eq(zigzag(INT64_MIN), UINT64_MAX);
}

/* The example of docs/trace-format.md. A round trip alone would not notice a change of format. */
START_TEST(records_have_the_documented_bytes)
{
    uint8_t bytes[2 * RECORD_MAX];
    struct record_state state = {.stamp = 1000};
    uint8_t *end = record_put(bytes, &state, 1005, (struct record){RECORD_ALLOC, 0x1000, 20, 7, 4});
    end = record_put(end, &state, 0, (struct record){RECORD_FREE, .address = 0xff8});
    const uint8_t expected[] = {0x29, 0x0b, 0x02, 0x08, 0x29, 0x09, 0x0f, 0x12, 0x1f};
    ck_assert_uint_eq(end - bytes, sizeof expected);
    ck_assert_mem_eq(bytes, expected, sizeof expected);
}

START_TEST(notes_round_trip_and_are_refused_when_cut)
{
    uint64_t seed = 2;
    for (int round = 0; round < 300; round++) {
        uint8_t payload[40], bytes[NOTE_HEAD_MAX + sizeof payload + DECODE_PADDING] = {0};
        struct note note = {unit_random_number(&seed), .size = unit_random(&seed) % sizeof payload};
        for (size_t i = unit_random(&seed) % (NOTE_NUMBERS_MAX + 1); i--;)
            note.numbers[i] = unit_random_number(&seed);
        for (size_t i = 0; i < sizeof payload; i++)
            payload[i] = unit_random(&seed);
        const uint8_t *end = mempcpy(note_put_head(bytes, &note), payload, note.size);

        struct note read;
        const uint8_t *cursor = bytes;
        for (const uint8_t *cut = bytes; cut < end; cut++)
            ck_assert(!note_get(&cursor, cut, &read));
        ck_assert(note_get(&cursor, end, &read));
        ck_assert_ptr_eq(cursor, end);
        ck_assert_uint_eq(read.type, note.type);
        ck_assert_mem_eq(read.numbers, note.numbers, sizeof note.numbers);
        ck_assert_uint_eq(read.size, note.size);
        ck_assert_mem_eq(read.bytes, payload, note.size);
    }
}

START_TEST(numbers_of_a_later_version_are_passed_over)
{
    uint8_t bytes[2 * NOTE_HEAD_MAX + DECODE_PADDING] = {0};
    uint8_t *end = varint_put(varint_put(bytes, NOTE_MAP), NOTE_NUMBERS_MAX + 3);
    for (uint64_t i = 0; i < NOTE_NUMBERS_MAX + 3; i++)
        end = varint_put(end, i << 40);
    end = mempcpy(varint_put(end, 4), "tail", 4);
    struct note note;
    const uint8_t *cursor = bytes;
    ck_assert(note_get(&cursor, end, &note));
    ck_assert_uint_eq(note.numbers[NOTE_NUMBERS_MAX - 1], (uint64_t)(NOTE_NUMBERS_MAX - 1) << 40);
    ck_assert_uint_eq(note.size, 4);
    ck_assert_mem_eq(note.bytes, "tail", 4);
}

static struct record random_record(uint64_t *seed, const struct record_state *state)
{
    struct record record = {.kind = RECORD_ALLOC + unit_random(seed) % RECORD_RESIZE_FAILED};
    uint64_t nearby = state->address + (unit_random(seed) % 64 - 32) * 8;
    if (record.kind <= RECORD_RESIZED)
        record.address = unit_random(seed) % 2 ? nearby : unit_random_number(seed);
    if (record.kind == RECORD_ALLOC || record.kind == RECORD_RESIZED) {
        record.size = unit_random_number(seed);
        record.slack = unit_random_number(seed);
        record.stack = unit_random(seed) % 2 ? state->stack : unit_random_number(seed);
    }
    return record;
}

START_TEST(records_round_trip)
{
    uint64_t seed = 3;
    struct record_state writer = {0}, reader = {0};
    for (int i = 0; i < 20000; i++) {
        if (i % 4 == 0)
            writer.stamp = reader.stamp = unit_random_number(&seed);
        /* No stamp, and one from the past, both leave the lane's time as it is. */
        uint64_t stamp = unit_random_number(&seed), expected_stamp = MAX(stamp, writer.stamp);
        struct record record = random_record(&seed, &writer), read = {0};
        uint8_t bytes[RECORD_MAX + DECODE_PADDING] = {0};
        const uint8_t *end = record_put(bytes, &writer, stamp, record), *cursor = bytes;
        ck_assert_mem_eq(bytes + RECORD_MAX, (uint8_t[DECODE_PADDING]){0}, DECODE_PADDING);

        struct record_state spare = reader;
        ck_assert(
            !record_get(&(const uint8_t *){bytes}, end - 1, &spare, &read, &(struct note){0}));
        ck_assert_uint_eq(record_peek_stamp(bytes, &reader), expected_stamp);
        ck_assert(record_get(&cursor, end, &reader, &read, &(struct note){0}));
        ck_assert(cursor == end && reader.stamp == expected_stamp && read.kind == record.kind &&
                  read.address == record.address && read.size == record.size &&
                  read.slack == record.slack && read.stack == record.stack);
    }
}

START_TEST(a_tag_with_no_kind_or_a_reserved_bit_is_no_record)
{
    const uint8_t tags[] = {0, TAG_STAMPED, 0x40 | RECORD_FREE, 0x80 | RECORD_FREE};
    for (size_t i = 0; i < sizeof tags; i++) {
        uint8_t bytes[RECORD_MAX + DECODE_PADDING] = {tags[i], 1, 1};
        ck_assert(!record_get(&(const uint8_t *){bytes}, bytes + RECORD_MAX,
                              &(struct record_state){0}, &(struct record){0}, &(struct note){0}));
    }
}

SUITE(format)
{
    tcase_add_test(tests, varints_round_trip_in_the_fewest_bytes);
    tcase_add_test(tests, zigzag_alternates_signs);
    tcase_add_test(tests, records_have_the_documented_bytes);
    tcase_add_test(tests, notes_round_trip_and_are_refused_when_cut);
    tcase_add_test(tests, numbers_of_a_later_version_are_passed_over);
    tcase_add_test(tests, records_round_trip);
    tcase_add_test(tests, a_tag_with_no_kind_or_a_reserved_bit_is_no_record);
}

/* Numbers as people read and write them. */
#include "base/memory.h"
#include "base/units.h"
#include "unit.h"

struct example {
    uint64_t number;
    const char *text;
};

static void check_words(struct words (*format)(uint64_t), const struct example *example)
{
    for (; example->text; example++) {
        struct words words = format(example->number);
        ck_assert_str_eq(words.text, example->text);
    }
}

START_TEST(counts_are_grouped)
{
    static const struct example examples[] = {
        {0, "0"},
        {999, "999"},
        {1000, "1,000"},
        {123456, "123,456"},
        {UINT64_MAX, "18,446,744,073,709,551,615"},
        {0},
    };
    check_words(human_count, examples);
}

START_TEST(bytes_round_up_into_the_next_width_and_unit)
{
    static const struct example examples[] = {
        {0, "0 B"},
        {1023, "1023 B"},
        {1024, "1.00 KiB"},
        {10234, "9.99 KiB"},
        {10235, "10.0 KiB"},
        {102348, "99.9 KiB"},
        {102349, "100 KiB"},
        {1048063, "1023 KiB"},
        {1048064, "1.00 MiB"},
        {1234567, "1.18 MiB"},
        {(uint64_t)3 << 39, "1.50 TiB"},
        {UINT64_MAX, "16.0 EiB"},
        {0},
    };
    check_words(human_bytes, examples);
}

START_TEST(times_go_from_microseconds_to_seconds)
{
    static const struct example examples[] = {
        {0, "0 µs"},
        {999000, "999 µs"},
        {1000000, "1.00 ms"},
        {999499000, "999 ms"},
        {999500000, "1.00 s"},
        {7200000000000, "7200 s"},
        {0},
    };
    check_words(human_time, examples);
}

START_TEST(nouns_agree_with_their_number)
{
    const struct words words[] = {human_many(0, "block"), human_many(1, "process"),
                                  human_many(1200, "process")};
    ck_assert_str_eq(words[0].text, "0 blocks");
    ck_assert_str_eq(words[1].text, "1 process");
    ck_assert_str_eq(words[2].text, "1,200 processes");
}

START_TEST(sizes_are_read_exactly)
{
    static const struct example examples[] = {
        {0, "0"},
        {4096, "4096"},
        {7, "7 B"},
        {65536, "64KiB"},
        {65536, "64k"},
        {64000, "64kb"},
        {1500000, "1.5MB"},
        {1572864, "1.5 mib"},
        {300000, "0.3MB"},
        {512, ".5K"},
        {102, "0.1KiB"},
        {(uint64_t)1 << 30, "1G"},
        {2000000000000, "2TB"},
        {9007199254740993, "9007199254740993"},
        {UINT64_MAX, "18446744073709551615"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        uint64_t bytes;
        ck_assert_msg(parse_size(examples[i].text, &bytes), "%s", examples[i].text);
        ck_assert_uint_eq(bytes, examples[i].number);
    }
}

START_TEST(what_is_no_size_is_refused)
{
    static const char *const texts[] = {
        "",
        " ",
        ".",
        "KiB",
        "-1",
        "+1",
        "1.5",
        "1.5B",
        "1.2.3K",
        "1e3",
        "0x10",
        "1,000",
        "1 0",
        "1Ki",
        "1KiBs",
        "1X",
        "1iB",
        "1BB",
        "18446744073709551616",
        "16777216TiB",
        "340282366920938463463374607431768211457",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ck_assert_msg(!parse_size(texts[i], &(uint64_t){0}), "%s", texts[i]);
}

START_TEST(a_count_is_digits_alone)
{
    uint64_t count;
    ck_assert(parse_count("010", &count) && count == 10);
    ck_assert(parse_count("18446744073709551615", &count) && count == UINT64_MAX);
    static const char *const texts[] = {"", "-1", " 1", "1 ", "1K", "1.0", "18446744073709551616"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ck_assert_msg(!parse_count(texts[i], &count), "%s", texts[i]);
}

SUITE(units)
{
    tcase_add_test(tests, counts_are_grouped);
    tcase_add_test(tests, bytes_round_up_into_the_next_width_and_unit);
    tcase_add_test(tests, times_go_from_microseconds_to_seconds);
    tcase_add_test(tests, nouns_agree_with_their_number);
    tcase_add_test(tests, sizes_are_read_exactly);
    tcase_add_test(tests, what_is_no_size_is_refused);
    tcase_add_test(tests, a_count_is_digits_alone);
}

#include "base/map.h"
#include "base/names.h"
#include "base/relay.h"
#include "base/text.h"
#include "unit.h"

START_TEST(map_keeps_every_key)
{
    struct map map = {0};
    for (uint32_t i = 0; i < 5000; i++)
        *map_slot(&map, (uint64_t)i << 40) = i + 1;
    for (uint32_t i = 0; i < 5000; i++)
        ck_assert_uint_eq(map_get(&map, (uint64_t)i << 40), i + 1);
    ck_assert_uint_eq(map_get(&map, 1), 0);
    map_free(&map);
}

START_TEST(equal_names_are_one_pointer)
{
    struct names names = {0};
    const char *first = names_keep(&names, "capture");
    ck_assert_ptr_ne(names_keep(&names, "captured"), first);
    ck_assert_ptr_eq(names_text(&names, names_intern(&names, "captured", 7)), first);
    names_free(&names);
}

START_TEST(bytes_become_valid_utf8)
{
    static const char bytes[] = "é\n\0\xff\xed\xa0\x80\xf4\x90\x80\x80\xc3";
    AUTO_FREE char *text = text_from_bytes(bytes, sizeof bytes - 1);
    ck_assert_str_eq(text, "é\n\\x00\\xff\\xed\\xa0\\x80\\xf4\\x90\\x80\\x80\\xc3");
}

START_TEST(a_terminal_obeys_nothing)
{
    AUTO_FREE char *text = text_for_terminal("a\033[2J\n\xc2\x9b"
                                             "é",
                                             0);
    ck_assert_str_eq(text, "a\\x1b[2J\\x0a\\xc2\\x9bé");
}

START_TEST(wide_text_is_cut_to_fit)
{
    AUTO_FREE char *text = text_for_terminal("日本語のとても長い名前", _i);
    ck_assert_uint_le(text_width(text), _i);
    ck_assert_ptr_nonnull(strstr(text, "…"));
}

enum {
    RELAYED_ITEMS = 5 * RELAY_BATCHES * RELAY_BATCH_ITEMS
};

struct counting {
    struct relay relay;
    uint32_t sent, received, out_of_order, undrained;
};

static void receive_numbers(void *context, const void *items, size_t count)
{
    struct counting *counting = context;
    for (size_t i = 0; i < count; i++)
        counting->out_of_order += ((const uint32_t *)items)[i] != counting->received++;
}

static void send_numbers(void *context)
{
    struct counting *counting = context;
    for (uint64_t seed = 0; counting->sent < RELAYED_ITEMS;) {
        size_t count = 1 + unit_random(&seed) % RELAY_BATCH_ITEMS;
        uint32_t *items = relay_room(&counting->relay, count);
        for (size_t i = 0; i < count; i++)
            items[i] = counting->sent++;
        if (unit_random(&seed) % 30 == 0) {
            relay_drain(&counting->relay);
            counting->undrained += counting->sent - counting->received;
        }
    }
}

START_TEST(a_relay_passes_on_everything_in_order)
{
    struct counting counting = {.relay = {sizeof(uint32_t), receive_numbers, .context = &counting}};
    if (_i) {
        ck_assert(relay_from(&counting.relay, send_numbers));
    } else {
        relay_start(&counting.relay);
        send_numbers(&counting);
        relay_finish(&counting.relay);
    }
    ck_assert_uint_ge(counting.received, RELAYED_ITEMS);
    ck_assert_uint_eq(counting.received, counting.sent);
    ck_assert_uint_eq(counting.out_of_order + counting.undrained, 0);
}

SUITE(base)
{
    tcase_add_loop_test(tests, a_relay_passes_on_everything_in_order, 0, 2);
    tcase_add_test(tests, map_keeps_every_key);
    tcase_add_test(tests, equal_names_are_one_pointer);
    tcase_add_test(tests, bytes_become_valid_utf8);
    tcase_add_test(tests, a_terminal_obeys_nothing);
    tcase_add_loop_test(tests, wide_text_is_cut_to_fit, 9, 12);
}

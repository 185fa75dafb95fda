/* Types as a user writes them for `why --type`. */
#include "model/type_pattern.h"

#include "base/short_name.h"
#include "unit.h"

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
#define VECTOR "std::vector<app::Hit, std::allocator<app::Hit> >"
#define MAP_NODE "std::map node of std::pair<const " STRING ", app::Session>"
#define RC "Rc of core::cell::RefCell<wiki::session::Session>"

static const struct {
    const char *pattern, *name;
    bool takes;
} examples[] = {
    {"Session", "app::Session", true},
    {"app::Session", "app::Session", true},
    {"::Session", "Session", true},
    {"other::Session", "app::Session", false},
    {"app", "app::Session", false},
    {"Session", "app::SessionPool", false},
    {"Session", "app::UserSession", false},
    {"Session", "(anonymous namespace)::Session", true},
    {"Session", "app::Session::Key", false},
    {"Key", "Table<int, a::b>::Key", true},
    {"Table::Key", "Table<int, a::b>::Key", true},
    {"node", "struct node", true},
    {"struct node", "struct node", true},
    {"struct  node", "array of struct node", true},
    {"node", "starts with struct node", true},
    {"node", "array of struct node *", false},
    {"node*", "array of struct node *", true},
    {"int", "array of unsigned int", false},
    {"unsigned int", "array of unsigned int", true},
    {"array of Hit", "array of app::Hit", true},
    {"array of Hit", "app::Hit", false},
    {"std::string", STRING, true},
    {"string", "array of " STRING, true},
    {STRING, STRING, true},
    {"std::vector", VECTOR, true},
    {"vector<Hit>", VECTOR, true},
    {"std::vector<int>", VECTOR, false},
    {"Hit", VECTOR, false},
    {"Session", MAP_NODE, true},
    {"std::string", MAP_NODE, true},
    {"char", MAP_NODE, false},
    {"Session", "std::shared_ptr control block of const app::Session", true},
    {"Session", "std::list node of std::shared_ptr<app::Session>", false},
    {"Session", RC, true},
    {"Rc of RefCell<Session>", RC, true},
    {"Session", "my::Mutex<Session>", false},
    {"Article", "BTreeMap node of (alloc::string::String, wiki::Article)", true},
    {"String", "BTreeMap node of (alloc::string::String, wiki::Article)", true},
    {"closure in Uploads::handle", "closure in Uploads::handle", true},
    {"", "Session", false},
    {"struct", "struct node", false},
};

START_TEST(examples_match_as_documented)
{
    ck_assert_msg(type_pattern_takes(examples[_i].pattern, examples[_i].name) == examples[_i].takes,
                  "%s on %s", examples[_i].pattern, examples[_i].name);
}

START_TEST(a_name_matches_however_a_table_has_narrowed_it)
{
    AUTO_FREE char *short_name = short_type_name(examples[_i].name);
    for (size_t columns = 1; columns <= strlen(short_name); columns++) {
        AUTO_FREE char *printed = fit_names(short_name, columns);
        ck_assert_msg(type_pattern_takes(printed, examples[_i].name), "%s", printed);
    }
}

START_TEST(any_text_matches_itself_and_is_read_within_its_bounds)
{
    static const char *const parts[] = {"a", "std::", "pair<", "<", ">",  "(", ")",     ",",
                                        " ", " of ",  "::",    "…", "->", "[", "const "};
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char texts[2][128] = {"x", ""};
        for (uint64_t left = unit_random(&seed) % 16; left; left--) {
            const char *part = parts[unit_random(&seed) % COUNT_OF(parts)];
            memcpy(strchr(texts[left % 2], '\0'), part, strlen(part) + 1);
        }
        AUTO_FREE char *first = format_string("%s", texts[0]);
        AUTO_FREE char *second = format_string("%s", texts[1]);
        type_pattern_takes(first, second);
        type_pattern_takes(second, first);
        if (!type_pattern_takes(first, first))
            ck_abort_msg("%s", first);
    }
}

SUITE(type_pattern)
{
    tcase_add_loop_test(tests, examples_match_as_documented, 0, COUNT_OF(examples));
    tcase_add_loop_test(tests, a_name_matches_however_a_table_has_narrowed_it, 0,
                        COUNT_OF(examples));
    tcase_add_test(tests, any_text_matches_itself_and_is_read_within_its_bounds);
}

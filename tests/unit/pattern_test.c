/* The patterns that pick stacks. */
#include "model/stack_pattern.h"
#include "unit.h"

static const struct {
    const char *pattern, *text;
    bool matches;
} examples[] = {
    {"parse", "json_parse_value", true},
    {"Parse", "json_parse_value", false},
    {"^json", "json_parse", true},
    {"^parse", "json_parse", false},
    {"parse$", "json_parse", true},
    {"json$", "json_parse", false},
    {"^aa$", "aaa", false},
    {"^lib*.so$", "lib/deep/.x.so", true},
    {"b*a", "ab", false},
    {"operator[]", "std::map::operator[](int)", true},
    {"[ab]", "a", false},
    {"a?c", "abc", false},
    {"a\\", "a\\b", true},
    {"a$b^", "xa$b^y", true},
    {"größe", "die_größe", true},
    {"*", "anything", true},
    {"*", "", false},
    {"*", NULL, false},
};

START_TEST(examples_match_as_documented)
{
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        ck_assert_msg(pattern_matches(examples[i].pattern, examples[i].text) == examples[i].matches,
                      "%s on %s", examples[i].pattern, examples[i].text ?: "null");
}

static bool matches_here(const char *pattern, const char *text)
{
    if (!*pattern)
        return true;
    if (strcmp(pattern, "$") == 0)
        return !*text;
    if (*pattern == '*')
        return matches_here(pattern + 1, text) || (*text && matches_here(pattern, text + 1));
    return *pattern == *text && matches_here(pattern + 1, text + 1);
}

static bool matches_naively(const char *pattern, const char *text)
{
    if (*pattern == '^')
        return matches_here(pattern + 1, text);
    return matches_here(pattern, text) || (*text && matches_naively(pattern, text + 1));
}

static void invent(char *out, size_t size, uint64_t *seed)
{
    static const char letters[] = "aaaab**^$?[]\\/.!";
    for (out[size] = '\0'; size--;)
        out[size] = letters[unit_random(seed) % strlen(letters)];
}

START_TEST(only_the_star_and_the_anchors_are_special)
{
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        char pattern[8], text[8];
        invent(pattern, unit_random(&seed) % 6, &seed);
        invent(text, 1 + unit_random(&seed) % 7, &seed);
        if (pattern_matches(pattern, text) != matches_naively(pattern, text))
            ck_abort_msg("%s on %s", pattern, text);
    }
}

SUITE(pattern)
{
    tcase_add_test(tests, examples_match_as_documented);
    tcase_add_test(tests, only_the_star_and_the_anchors_are_special);
}

/* A Check suite. START_CASE takes the place of START_TEST, and needs no END_TEST. */
#include <check.h>
#include <heapsake.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define START_CASE(name) \
    static void name##_body(int _i); \
    START_TEST(name) \
    { \
        heapsake_case_begin(#name); \
        name##_body(_i); \
        heapsake_case_end(); \
    } \
    END_TEST \
    static void name##_body(int _i CK_ATTRIBUTE_UNUSED)

START_CASE(copies_a_name)
{
    char *copy = strdup("a name");
    ck_assert_str_eq(copy, "a name");
    free(copy);
}

START_CASE(aborts)
{
    heapsake_expect_death();
    abort();
}

int main(void)
{
    Suite *suite = suite_create("names");
    TCase *copying = tcase_create("copying");
    tcase_add_test(copying, copies_a_name);
    tcase_add_test_raise_signal(copying, aborts, SIGABRT);
    suite_add_tcase(suite, copying);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
